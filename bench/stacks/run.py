"""Measures the chosen programs, and prints a table of whole stacks and one of true frames."""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench import runner
from bench.figures import SAMPLES, WHOLE, Column, Figures, Results, percent
from bench.stacks import truth
from bench.stacks.entries import Place, is_entry
from bench.stacks.programs import PROGRAMS, Program, running
from bench.stacks.samples import samply_outermost, script_outermost
from bench.table import print_figures

RATE = "999"
STOPS_A_RUN = 50
DISAGREEMENTS = runner.ROOT / "build/stacks.txt"


@dataclass(frozen=True)
class Profiler:
    name: str
    record: runner.Command
    outermost: Callable[[Path], Iterator[Place | None]]


def peers() -> Iterator[Profiler]:
    for perf in runner.installed(*runner.PERFS)[-1:]:
        for name, mode in (("-g", "fp"), ("dwarf", "dwarf")):
            record = runner.perf_record(perf, "-F", RATE, "--call-graph", mode)
            yield Profiler(f"{perf} {name}", record, partial(script_outermost, perf))
    if runner.installed("samply"):
        yield Profiler("samply", runner.samply_record(RATE), samply_outermost)


def whole_share(profiler: Profiler, program: Program, seconds: int, folder: Path) -> Figures:
    (folder / runner.OUTPUT).unlink(missing_ok=True)
    with running(folder, profiler.record, program):
        time.sleep(seconds)
    verdicts = list(map(is_entry, profiler.outermost(folder)))
    if not verdicts:
        raise runner.BenchError(f"{profiler.name} has no samples")
    return {Column(profiler.name, percent): sum(verdicts) / len(verdicts)}


def whole_shares(program: Program, seconds: int, folder: Path, with_peers: bool) -> Figures:
    record = runner.ringtap_record("-F", RATE)
    ours = Profiler("ringtap", record, partial(script_outermost, runner.RINGTAP))
    figures = whole_share(ours, program, seconds, folder)
    health = runner.health(folder)
    figures = {SAMPLES: health[SAMPLES], Column("ringtap says", percent): health[WHOLE]} | figures
    for peer in peers() if with_peers else ():
        try:
            figures |= whole_share(peer, program, seconds, folder)
        except runner.BenchError as error:
            print(f"bench: leaving out {peer.name}: {error}", file=sys.stderr)
    return figures


def measure(names: list[str], runs: int, with_peers: bool) -> None:
    shares: Results = {}
    verdicts: Results = {}
    DISAGREEMENTS.parent.mkdir(exist_ok=True)
    with DISAGREEMENTS.open("w") as log:
        for name in names:
            print(f"bench: {name}", file=sys.stderr)
            print(f"\n# {name}", file=log, flush=True)
            # Not under build/, which the servers' user may be unable to reach.
            with tempfile.TemporaryDirectory() as scratch:
                folder = Path(scratch)
                program = PROGRAMS[name](folder)
                shares[name] = whole_shares(program, runs, folder, with_peers)
                verdicts[name] = truth.compare(program, runs * STOPS_A_RUN, folder, log)
    print(f"Stacks that end at an entry point, in {runs} s at {RATE} Hz:\n")
    print_figures(shares)
    print(f"\nDistinct stacks of ringtap's, against the truth at {runs * STOPS_A_RUN} stops:\n")
    print_figures(verdicts)
    print(f"\nThose that do not agree are in {DISAGREEMENTS}.")
