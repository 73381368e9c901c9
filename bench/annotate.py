"""Annotates cc1plus, from perf's file of the compile: one function, and with no flag."""

import atexit
import json
import shutil
import subprocess
import tempfile
from functools import cache, partial
from pathlib import Path

from bench import compiling, reading, runner
from bench.figures import WALL, Figures, Results, Target, against_best, fraction

TASKS = ("one function", "no flag")


@cache
def recording() -> Path:
    folder = Path(tempfile.mkdtemp(dir=runner.ROOT / "build"))
    atexit.register(shutil.rmtree, folder)
    record = runner.perf_record("perf", "-F", "4000", "-e", "cpu-clock:u")
    runner.run(folder, [*record, *compiling.COMPILE])
    return folder / runner.OUTPUT


@cache
def hottest() -> str:
    """perf cannot annotate a function without a symbol."""
    flags = ["--json", "-d", "cc1plus", "--percent-limit", "0", "-i", str(recording())]
    functions = json.loads(subprocess.check_output([runner.RINGTAP, "annotate", *flags]))
    name = next(str(it["symbol"]) for it in functions["functions"] if "+0x" not in it["symbol"])
    theirs = ["perf", "annotate", "--stdio", "-s", name, "-i", str(recording())]
    if b"Percent" not in subprocess.check_output(theirs):
        raise runner.BenchError(f"perf cannot annotate {name}")
    return name


def annotate(program: str | Path, task: str, folder: Path) -> Figures:
    """With no flag, perf annotates every function that has a sample, and ringtap the hottest."""
    choice = ["-s", hottest()] if task == TASKS[0] else []
    return reading.read([program, "annotate", "--stdio", *choice, "-i"], recording, folder)


def contenders() -> dict[str, runner.Contender]:
    programs: dict[str, str | Path] = {"ringtap": runner.RINGTAP, "perf": "perf"}
    return {
        f"{name}, {task}": partial(annotate, program, task)
        for task in TASKS
        for name, program in programs.items()
    }


def targets(results: Results) -> list[Target]:
    def against_perf(task: str) -> float | None:
        return against_best(results[f"ringtap, {task}"][WALL], results, WALL, [f"perf, {task}"])

    return [
        Target(f"{task}, against perf", against_perf(task), fraction, None, 0.1, 0.1)
        for task in TASKS
    ]
