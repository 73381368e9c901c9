"""Runs and measures commands. Every run gets an empty folder, which is removed after it."""

import json
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from bench.figures import CPU, LOST, MEMORY, SAMPLES, WHOLE, WORKLOAD, Figures, Results, Target

ROOT = Path(__file__).resolve().parent.parent
WORKLOADS = ROOT / "tests/workloads"
RINGTAP = Path(os.environ.get("RINGTAP", ROOT / "build/ringtap")).absolute()
FLOOR = ROOT / "build/bench/floor"
MEASURE = ROOT / "build/bench/measure"
PERFS = ("perf", "perf-6.12")
OUTPUT = "recording"

Command = Sequence[str | Path]
Contender = Callable[[Path], Figures]


class Benchmark(Protocol):
    """A module with these two functions. Its docstring is the heading of its table."""

    def contenders(self) -> dict[str, Contender]: ...

    def targets(self, results: Results) -> list[Target]: ...


class BenchError(Exception):
    """A command failed, so there is nothing to measure."""


@dataclass(frozen=True)
class Usage:
    """What measure.c reports, in seconds and bytes."""

    wall: float
    cpu: float
    memory: float

    @staticmethod
    def read(path: Path) -> "Usage":
        wall, cpu, kilobytes = map(float, path.read_text().split())
        return Usage(wall, cpu, kilobytes * 1024)


def run(folder: Path, command: Command) -> Path:
    """Runs command in folder, with its caches there too. Returns the file that holds its output."""
    environment = os.environ | {"HOME": str(folder), "XDG_CACHE_HOME": str(folder / "cache")}
    output, errors = folder / "stdout", folder / "stderr"
    with output.open("w") as stdout, errors.open("w") as stderr:
        status = subprocess.call(command, cwd=folder, env=environment, stdout=stdout, stderr=stderr)
    if status != 0:
        words = shlex.join(map(str, command))
        raise BenchError(f"{words} exited with {status}:\n{errors.read_text(errors='replace')}")
    return output


def measure(folder: Path, command: Command, mode: str = "plain") -> Usage:
    run(folder, [MEASURE, mode, "outer", *command])
    return Usage.read(folder / "outer")


def record(folder: Path, recorder: Command, workload: Command) -> Figures:
    """A recorder's CPU is the whole tree's less the workload's. Its memory leaves out the rings."""
    outer = measure(folder, [*recorder, MEASURE, "rings", "inner", *workload], "peak")
    inner = Usage.read(folder / "inner")
    return {WORKLOAD: inner.wall, CPU: outer.cpu - inner.cpu, MEMORY: outer.memory - inner.memory}


def ringtap_record(*flags: str) -> Command:
    return [RINGTAP, "record", "-o", OUTPUT, *flags, "--"]


def perf_record(perf: str, *flags: str) -> Command:
    """-N spares perf the copying of binaries into a cache, which it would normally have."""
    return [perf, "record", "-N", "-o", OUTPUT, *flags, "--"]


def samply_record(rate: str = "4000") -> Command:
    return ["samply", "record", "--save-only", "--rate", rate, "-o", OUTPUT, "--"]


def installed(*peers: str) -> list[str]:
    return [peer for peer in peers if shutil.which(peer)]


def warm_up(folder: Path) -> None:
    """Fills ringtap's cache of kernel symbols, as the first recording after a boot does."""
    run(folder, [*ringtap_record(), "dd", "if=/dev/zero", "of=/dev/null", "count=100000"])
    (folder / OUTPUT).unlink()


def health(folder: Path) -> Figures:
    """What ringtap says of its own recording."""
    info = json.loads(run(folder, [RINGTAP, "info", "--json", "-i", OUTPUT]).read_text())
    stacks = info["stacks"]
    whole = stacks["whole"] + stacks["joined"]
    return {
        SAMPLES: info["samples"],
        LOST: info["lost"] + info["dropped"],
        WHOLE: whole / max(whole + stacks["cut"], 1),
    }


def summarise(runs: list[Figures]) -> Figures:
    """Medians, except that a loss in any run counts."""
    series = {column: [figures[column] for figures in runs] for column in runs[0]}
    return {
        column: max(values) if column is LOST else statistics.median(values)
        for column, values in series.items()
    }


def interleave(contenders: dict[str, Contender], runs: int) -> Results:
    """Takes turns, so that drift falls on all alike. A peer that fails is left out."""
    measured: dict[str, list[Figures]] = {name: [] for name in contenders}
    for _ in range(runs):
        for name in list(measured):
            # Under build/, because /tmp may be in memory, where writing costs less.
            with tempfile.TemporaryDirectory(dir=ROOT / "build") as folder:
                try:
                    measured[name].append(contenders[name](Path(folder)))
                except BenchError as error:
                    if name.startswith("ringtap"):
                        raise
                    print(f"bench: leaving out {name}: {error}", file=sys.stderr)
                    del measured[name]
    return {name: summarise(figures) for name, figures in measured.items()}
