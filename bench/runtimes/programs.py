"""The programs. Each function prepares one in a folder that outlasts its runs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench import runner
from bench.runtimes import calls, profilers
from bench.runtimes.calls import PYTHON, WORK, Calls
from bench.runtimes.profilers import Profiler

TIMES = "inner"
TIMED: runner.Command = [runner.MEASURE, "plain", TIMES]
KNOWN_JAVA = runner.WORKLOADS / "java/Known.java"
NODE = profilers.fetched("nodejs-24", "node")


@dataclass(frozen=True)
class Program:
    """The command writes the program's times to TIMES. A profiler's flags follow `runtime`."""

    runtime: runner.Command
    arguments: runner.Command
    peers: list[Profiler]
    calls: Calls | None = None
    fixed_work: bool = True


def python(work: str, script: runner.Command, folder: Path, fixed_work: bool = True) -> Program:
    arguments: runner.Command = [WORK / "timed.py", TIMES, *script]
    truth = calls.traced(folder, work, script)
    return Program([PYTHON], arguments, profilers.OF_PYTHON, truth, fixed_work)


def warmed(folder: Path, program: Program) -> Program:
    """One run brings the program's files into memory, as the trace does for Python."""
    runner.run(folder, [*program.runtime, *program.arguments])
    return program


def javac(folder: Path) -> Program:
    sources = [folder / f"copy{number}/Known.java" for number in range(70)]
    for source in sources:
        source.parent.mkdir()
        source.write_text(KNOWN_JAVA.read_text().replace("com.example", source.parent.name))
    arguments: runner.Command = ["-m", "jdk.compiler/com.sun.tools.javac.Main", "-d", ".", *sources]
    return warmed(folder, Program([*TIMED, "java"], arguments, profilers.OF_JAVA))


def typescript(folder: Path) -> Program:
    """The work is checking the declarations of the standard library."""
    source = folder / "one.ts"
    source.write_text("export const one: number = 1;\n")
    compiler = runner.ROOT / "node_modules/typescript/lib/_tsc.js"
    arguments: runner.Command = [compiler, "--noEmit", "--target", "esnext", source]
    return warmed(folder, Program([*TIMED, NODE], arguments, profilers.OF_NODE))


def java_pairs(folder: Path) -> Program:
    runner.run(folder, ["javac", "-d", ".", KNOWN_JAVA])
    arguments: runner.Command = ["-cp", folder, "com.example.Known", "shares", "1500", "7000"]
    truth = calls.known(KNOWN_JAVA.name, "shares")
    return Program([*TIMED, "java"], arguments, profilers.OF_JAVA, truth, fixed_work=False)


def node_pairs(_folder: Path) -> Program:
    truth = calls.known("pairs.js", "both")
    return Program([*TIMED, NODE], [WORK / "pairs.js"], profilers.OF_NODE, truth, fixed_work=False)


PROGRAMS: dict[str, Callable[[Path], Program]] = {
    "django": partial(python, "ask", [runner.WORKLOADS / "site_under_load.py", "inf", "1800"]),
    "numpy": partial(python, "analyse", [WORK / "arrays.py", "45"]),
    "javac": javac,
    "tsc": typescript,
    "python-pairs": partial(
        python, "pairs", [runner.WORKLOADS / "known_answers.py", "pairs", "1500"], fixed_work=False
    ),
    "java-pairs": java_pairs,
    "node-pairs": node_pairs,
}
