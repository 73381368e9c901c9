"""g++ -O2 on tests/workloads/templates.cpp, with stacks, at 4000 Hz."""

from functools import partial
from pathlib import Path

from bench import runner
from bench.figures import (
    CPU,
    FILE,
    LOST,
    MEMORY,
    WHOLE,
    WORKLOAD,
    Column,
    Figures,
    Results,
    Target,
    against_best,
    count,
    fraction,
    megabytes,
    percent,
    seconds,
)

COMPILE: runner.Command = ["g++", "-O2", "-std=c++17", "-c", runner.WORKLOADS / "templates.cpp"]
EXPORT = Column("export CPU", seconds)


def bare(folder: Path) -> Figures:
    return {WORKLOAD: runner.measure(folder, COMPILE).wall}


def floor(folder: Path) -> Figures:
    return runner.record(folder, [runner.FLOOR], COMPILE)


def recorded(recorder: runner.Command, folder: Path) -> Figures:
    figures = runner.record(folder, recorder, COMPILE)
    return figures | {FILE: (folder / runner.OUTPUT).stat().st_size}


def ringtap(flags: list[str], folder: Path) -> Figures:
    runner.warm_up(folder)
    figures = recorded(runner.ringtap_record("-F", "4000", *flags), folder)
    folded = ["export", "-f", "folded", "--no-inline", "-i", runner.OUTPUT]
    export = runner.measure(folder, [runner.RINGTAP, *folded])
    return figures | {EXPORT: export.cpu} | runner.health(folder)


def contenders() -> dict[str, runner.Contender]:
    found: dict[str, runner.Contender] = {"bare": bare, "floor": floor}
    found["ringtap"] = partial(ringtap, [])
    found["ringtap -z"] = partial(ringtap, ["-z"])
    for perf in runner.installed(*runner.PERFS):
        recorder = runner.perf_record(perf, "-F", "4000", "--call-graph", "dwarf")
        found[perf] = partial(recorded, recorder)
    if runner.installed("samply"):
        found["samply"] = partial(recorded, runner.samply_record())
    return found


def per_second(figures: Figures) -> Figures:
    """A run that the machine has slowed has more samples, and costs any recorder more."""
    return {column: value / figures[WORKLOAD] for column, value in figures.items()}


def targets(results: Results) -> list[Target]:
    ours, rates = results["ringtap"], {name: per_second(each) for name, each in results.items()}
    cpu = against_best(rates["ringtap"][CPU] + rates["ringtap"][EXPORT], rates, CPU, ["samply"])
    size, packed = (
        against_best(rates[name][FILE], rates, FILE, runner.PERFS)
        for name in ("ringtap", "ringtap -z")
    )
    return [
        Target("record and export CPU, against samply", cpu, fraction, 1 / 2, 1 / 5, 1 / 10),
        Target("whole stacks", ours[WHOLE], percent, 0.98, 0.995, 0.999, higher_is_better=True),
        Target("samples lost, in the worst run", ours[LOST], count, 0, 0, 0),
        Target("file, against perf", size, fraction, 1 / 15, 1 / 15, 1 / 27),
        Target("file with -z, against perf", packed, fraction, None, 1 / 360, 1 / 500),
        Target("peak memory, rings apart", ours[MEMORY], megabytes, None, 64e6, 32e6),
    ]
