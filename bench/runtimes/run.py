"""Measures the chosen programs, and prints the figures and targets of each."""

import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TextIO

from bench import runner
from bench.compiling import EXPORT
from bench.figures import (
    CPU,
    SAMPLES,
    WORKLOAD,
    Column,
    Figures,
    Results,
    fraction,
    percent,
    seconds,
)
from bench.runtimes.calls import IMPOSSIBLE, Pair
from bench.runtimes.profilers import BARE, FLOOR, PY_SPY_NATIVE, RINGTAP, Profiler
from bench.runtimes.programs import PROGRAMS, TIMES, Program
from bench.table import print_figures, print_rows

FALSE_PAIRS = runner.ROOT / "build/runtimes.txt"
PROGRAM_CPU = Column("workload CPU", seconds)
SLOWDOWN = Column("slowdown", "{:+.1%}".format)
# py-spy can fail with this after it has written its profile, when it waits for its child twice.
REAPED = "No child processes"


def times(profiler: Profiler, program: Program, folder: Path) -> Figures:
    command = [*profiler.before, *program.runtime, *profiler.flags, *program.arguments]
    try:
        runner.measure(folder, command, "orphans")
    except runner.BenchError as error:
        if profiler is not PY_SPY_NATIVE or REAPED not in str(error):
            raise
    if not (folder / TIMES).exists():
        raise runner.BenchError(f"the program did not finish under {profiler.name}")
    outer, inner = (runner.Usage.read(folder / name) for name in ("outer", TIMES))
    figures = {WORKLOAD: inner.wall, PROGRAM_CPU: inner.cpu}
    return figures | ({CPU: outer.cpu - inner.cpu} if profiler.before else {})


def profile(profiler: Profiler, program: Program, culprits: Counter[Pair], folder: Path) -> Figures:
    if profiler is RINGTAP:
        runner.warm_up(folder)
    figures = times(profiler, program, folder)
    if profiler is RINGTAP:
        export: runner.Command = [runner.RINGTAP, "export", "-f", "folded", "-i", runner.OUTPUT]
        figures[EXPORT] = runner.measure(folder, export).cpu
    if not program.fixed_work:
        figures = {}
    if profiler is RINGTAP:
        figures |= runner.health(folder)
    if profiler.read:
        stacks = profiler.read(folder)
        figures[SAMPLES] = stacks.total()
        if program.calls:
            verdict, pairs = program.calls.judge(stacks)
            figures |= verdict
            culprits.update(pairs)
    return figures


def compare_with_bare(results: Results) -> None:
    """The CPU time of a profiler inside the runtime is what it adds to the bare run's."""
    if BARE.name not in results:
        raise runner.BenchError("the program fails without a profiler")
    bare = results[BARE.name]
    for figures in results.values():
        if figures is not bare:
            figures[SLOWDOWN] = figures[WORKLOAD] / bare[WORKLOAD] - 1
            figures.setdefault(CPU, figures[PROGRAM_CPU] - bare[PROGRAM_CPU])


def targets(program: Program, results: Results) -> Iterator[list[str]]:
    """ringtap's CPU time includes the export, because py-spy's includes writing folded stacks."""
    ours = results[RINGTAP.name]
    if program.fixed_work and PY_SPY_NATIVE.name in results:
        ratio = (ours[CPU] + ours[EXPORT]) / results[PY_SPY_NATIVE.name][CPU]
        title = f"record and export CPU, against {PY_SPY_NATIVE.name}"
        yield [title, fraction(ratio), "at most 1/5", "met" if ratio <= 1 / 5 else "missed"]
    if program.fixed_work and FLOOR.name in results:
        excess = ours[SLOWDOWN] - results[FLOOR.name][SLOWDOWN]
        title = "slowdown, less the floor's"
        yield [title, SLOWDOWN.show(excess), "at most +2%", "met" if excess <= 0.02 else "missed"]
    for peer in program.peers:
        if program.calls and peer.name in results and not peer.stops_program:
            share, theirs = ours[IMPOSSIBLE], results[peer.name][IMPOSSIBLE]
            verdict = "met" if share < theirs else "tied" if share == theirs else "missed"
            title = f"impossible stacks, against {peer.name}"
            yield [title, percent(share), f"under {percent(theirs)}", verdict]


def compare(name: str, program: Program, runs: int, with_peers: bool, log: TextIO) -> None:
    profilers = [BARE, FLOOR, RINGTAP] if program.fixed_work else [RINGTAP]
    for peer in program.peers if with_peers else ():
        if peer.flags or runner.installed(str(peer.before[0])):
            profilers.append(peer)
        else:
            print(f"bench: leaving out {peer.name}: it is not installed", file=sys.stderr)
    culprits = {each.name: Counter[Pair]() for each in profilers}
    results = runner.interleave(
        {each.name: partial(profile, each, program, culprits[each.name]) for each in profilers},
        runs,
    )
    if program.fixed_work:
        compare_with_bare(results)
    print(f"{name}:\n")
    print_figures(results)
    if rows := list(targets(program, results)):
        print()
        print_rows([["", "measured", "target", ""], *rows])
    print(flush=True)
    for profiler, pairs in culprits.items():
        for (caller, callee), samples in pairs.most_common():
            row = (name, profiler, samples, ":".join(caller), ":".join(callee))
            print(*row, sep="\t", file=log, flush=True)


def measure(names: list[str], runs: int, with_peers: bool) -> None:
    with FALSE_PAIRS.open("w") as log:
        for name in names:
            with tempfile.TemporaryDirectory(dir=runner.ROOT / "build") as folder:
                compare(name, PROGRAMS[name](Path(folder)), runs, with_peers, log)
    print(f"The callers and callees that make stacks impossible are in {FALSE_PAIRS}.")
