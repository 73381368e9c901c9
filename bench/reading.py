"""Reads perf's recordings of the compile (with DWARF stacks) and of the storm."""

import atexit
import shutil
import tempfile
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

from bench import compiling, runner, storm
from bench.figures import (
    MEMORY,
    WALL,
    Figures,
    Results,
    Target,
    against_best,
    fraction,
    megabytes,
)

FOLDED = "dwarf: export --no-inline"
IMPORT = "dwarf: samply import"
# ringtap's command and perf's, by their name in the table.
PAIRS = {
    "report": (["report"], ["report", "--stdio"]),
    "script": (["script"], ["script"]),
    "dump": (["dump"], ["report", "-D"]),
}


def newest_perf() -> str:
    perfs = runner.installed(*runner.PERFS)
    if not perfs:
        raise runner.BenchError("reading needs perf on PATH, to make the recordings")
    return perfs[-1]


def recorded(flags: tuple[str, ...], workload: Callable[[Path], runner.Command]) -> Path:
    folder = Path(tempfile.mkdtemp(dir=runner.ROOT / "build"))
    atexit.register(shutil.rmtree, folder)
    runner.run(folder, [*runner.perf_record(newest_perf(), *flags), *workload(folder)])
    return folder / runner.OUTPUT


@cache
def dwarf_file() -> Path:
    return recorded(("-F", "4000", "--call-graph", "dwarf"), lambda _: compiling.COMPILE)


@cache
def storm_file() -> Path:
    return recorded(storm.EVENT, storm.storm)


def read(command: runner.Command, recording: Callable[[], Path], folder: Path) -> Figures:
    """The output is thrown away: a dump of either file would fill a small disk."""
    silent = ["sh", "-c", 'exec "$@" >/dev/null', "sh"]
    usage = runner.measure(folder, [*silent, *command, recording()], "peak")
    return {WALL: usage.wall, MEMORY: usage.memory}


def read_warm(command: runner.Command, recording: Callable[[], Path], folder: Path) -> Figures:
    runner.warm_up(folder)
    return read(command, recording, folder)


def contenders() -> dict[str, runner.Contender]:
    storm.need_tracepoints()
    export: runner.Command = [runner.RINGTAP, "export", "-f", "folded", "--no-inline", "-i"]
    found: dict[str, runner.Contender] = {f"ringtap, {FOLDED}": partial(read, export, dwarf_file)}
    found[f"ringtap, {FOLDED}, warm"] = partial(read_warm, export, dwarf_file)
    if runner.installed("samply"):
        samply = ["samply", "import", "--save-only", "-o", "profile.json.gz"]
        found[IMPORT] = partial(read, samply, dwarf_file)
    for file, recording in (("dwarf", dwarf_file), ("storm", storm_file)):
        for name, (ours, theirs) in PAIRS.items():
            commands: dict[str, runner.Command] = {
                "ringtap": [runner.RINGTAP, *ours, "-i"],
                "perf": [newest_perf(), *theirs, "-i"],
            }
            for reader, command in commands.items():
                found[f"{reader}, {file}: {name}"] = partial(read, command, recording)
    return found


def against_perf(results: Results, task: str) -> float | None:
    return against_best(results[f"ringtap, {task}"][WALL], results, WALL, [f"perf, {task}"])


def targets(results: Results) -> list[Target]:
    folded = against_best(results[f"ringtap, {FOLDED}"][WALL], results, WALL, [IMPORT])
    warm = against_best(results[f"ringtap, {FOLDED}, warm"][WALL], results, WALL, [IMPORT])
    report = "storm: report"
    memory = results[f"ringtap, {report}"][MEMORY]
    others = [f"{file}: {name}" for file in ("dwarf", "storm") for name in PAIRS]
    return [
        Target("dwarf: folded stacks, against samply", folded, fraction, None, 1 / 3, 1 / 6),
        Target("the same with kernel symbols cached", warm, fraction, None, 1 / 3, 1 / 6),
        Target(f"{report}, against perf", against_perf(results, report), fraction, None, 0.1, 0.04),
        Target(f"{report}, peak memory", memory, megabytes, None, 128e6, 128e6),
        *(
            Target(f"{task}, against perf", against_perf(results, task), fraction, None, 1, 1)
            for task in others
            if task != report
        ),
    ]
