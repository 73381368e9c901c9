"""Annotates cc1plus's hottest function, and all with 0.5%, from perf's file of the compile."""

import json
import subprocess
from functools import cache, partial
from pathlib import Path

from bench import compiling, reading, runner
from bench.figures import WALL, Figures, Results, Target, against_best, fraction


@cache
def recording() -> Path:
    return reading.recorded(("-F", "4000", "-e", "cpu-clock:u"), lambda _: compiling.COMPILE)


@cache
def hottest() -> str:
    command = [runner.RINGTAP, "annotate", "--json", "-d", "cc1plus", "--percent-limit", "0"]
    functions = json.loads(subprocess.check_output([*command, "-i", recording()]))["functions"]
    # perf cannot annotate a function without a symbol.
    return next(str(each["symbol"]) for each in functions if "+0x" not in each["symbol"])


def annotate(program: str | Path, by_name: bool, folder: Path) -> Figures:
    choice = ["-s", hottest()] if by_name else ["--percent-limit", "0.5"]
    return reading.read([program, "annotate", "--stdio", *choice, "-i"], recording, folder)


def contenders() -> dict[str, runner.Contender]:
    programs: dict[str, str | Path] = {"ringtap": runner.RINGTAP, "perf": reading.newest_perf()}
    return {
        f"{name}, {task}": partial(annotate, program, task == "one")
        for task in ("one", "hottest")
        for name, program in programs.items()
    }


def targets(results: Results) -> list[Target]:
    def against_perf(task: str) -> float | None:
        return against_best(results[f"ringtap, {task}"][WALL], results, WALL, [f"perf, {task}"])

    return [
        Target(f"{task}, against perf", against_perf(task), fraction, None, 0.1, 0.1)
        for task in ("one", "hottest")
    ]
