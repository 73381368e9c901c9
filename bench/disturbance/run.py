"""Runs the spells, and prints each profiler's ratios with their confidence intervals."""

import contextlib
import os
import random
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench import runner
from bench.disturbance.programs import PROGRAMS, Program
from bench.disturbance.switches import Switch, attached
from bench.table import print_rows

SECONDS_A_RUN = float(os.environ.get("DISTURBANCE_SECONDS", "20"))
BARE, CONTROL = "none", "none, again"
Round = dict[str, dict[str, float]]  # By profiler, and then by figure.


@contextlib.contextmanager
def held(program: Program, folder: Path, cpus: list[int]) -> Iterator[subprocess.Popen[bytes]]:
    """A shell that starts a copy of the program on each CPU, once its input ends."""
    script = "cat; "
    for cpu in cpus:
        (folder / str(cpu)).mkdir()
        for name in ("in", "out"):
            os.mkfifo(folder / str(cpu) / name)
        (folder / str(cpu) / "script").write_text(program.script)
        script += f"(cd {cpu}; exec taskset -c {cpu} sh script <>in 1<>out) & "
    command = ["sh", "-c", script + "wait"]
    with subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, process_group=0) as shell:
        try:
            yield shell
        finally:
            os.killpg(shell.pid, signal.SIGKILL)


def spell(
    program: Program, folder: Path, cpus: list[int], switch: Switch | None
) -> dict[str, float]:
    if switch:
        switch.turn(True)
    with ThreadPoolExecutor() as pool:
        pieces = list(pool.map(lambda cpu: program.begin(folder / str(cpu), cpu)(), cpus))
    if switch:
        switch.turn(False)
    return {key: statistics.mean(piece[key] for piece in pieces) for key in pieces[0]}


def take_rounds(name: str, cpus: list[int], seconds: float, with_peers: bool) -> list[Round]:
    chance, rounds = random.Random(1), list[Round]()
    with tempfile.TemporaryDirectory(dir=runner.ROOT / "build") as scratch:
        folder = Path(scratch)
        program = PROGRAMS[name](folder)
        with held(program, folder, cpus) as shell, attached(shell.pid, folder, with_peers) as found:
            assert shell.stdin
            shell.stdin.close()
            spell(program, folder, cpus, None)  # Each profiler sees the program's mappings.
            for switch in found.values():
                switch.turn(False)
            before = {profiler: switch.count() for profiler, switch in found.items()}
            turns = [BARE, CONTROL, *found]
            end = time.monotonic() + seconds
            while time.monotonic() < end or len(rounds) < 2:
                chance.shuffle(turns)
                rounds.append(
                    {each: spell(program, folder, cpus, found.get(each)) for each in turns}
                )
            counts = {each: switch.count() - before[each] for each, switch in found.items()}
    for profiler, count in counts.items():
        if not 0.5 < count / counts["floor"] < 2:
            raise runner.BenchError(f"{profiler} has not sampled what the floor has: {counts}")
    return rounds


def ratio(rounds: list[Round], figure: str, profiler: str, base: str) -> str:
    """The ratio of the sums, and half the width of its 95% interval, from the rounds' scatter."""
    pairs = [(each[profiler][figure], each[base][figure]) for each in rounds]
    ours, theirs = (statistics.mean(side) for side in zip(*pairs, strict=True))
    scatter = statistics.stdev(a - ours / theirs * b for a, b in pairs)
    return f"{ours / theirs:.3f} ± {1.96 * scatter / len(pairs) ** 0.5 / theirs:.3f}"


def print_ratios(title: str, rounds: list[Round]) -> None:
    figures = list(rounds[0][BARE])
    profilers = sorted(set(rounds[0]) - {BARE}, key=lambda name: (name != CONTROL, name))
    rows = [[f"{title}: {len(rounds)} rounds", *figures]]
    rows += [[each, *(ratio(rounds, key, each, BARE) for key in figures)] for each in profilers]
    for base in {"floor", "samply"} & set(profilers):
        rows += [
            [f"ringtap against {base}", *(ratio(rounds, key, "ringtap", base) for key in figures)]
        ]
    print_rows(rows)
    print(flush=True)


def measure(names: list[str], runs: int, with_peers: bool) -> None:
    cpus = sorted(os.sched_getaffinity(0))
    for name in names:
        for load, used in (("a core to spare", cpus[1:]), ("every core busy", cpus)):
            print(f"bench: {name}, {load}", file=sys.stderr)
            if used:
                print_ratios(
                    f"{name}, {load}", take_rounds(name, used, runs * SECONDS_A_RUN, with_peers)
                )
