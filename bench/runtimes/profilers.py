"""How each profiler is started, and how its stacks are read."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bench import runner
from bench.runtimes import stacks

RATE = 1000
MICROSECONDS = 1_000_000 // RATE
TOOLS = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ringtap-tools"


@dataclass(frozen=True)
class Profiler:
    """It is a command before the program's, or lives in the runtime and is flags of that."""

    name: str
    read: Callable[[Path], stacks.Stacks] | None = None
    before: runner.Command = ()
    flags: tuple[str, ...] = ()
    stops_program: bool = False


def fetched(package: str, program: str) -> str:
    """The program from scripts/fetch-tools, or else its name, for PATH to supply."""
    return shutil.which(program, path=TOOLS / package / "bin") or program


def py_spy(mode: str) -> Profiler:
    record = [fetched("py-spy-0.4", "py-spy"), "record", mode, "--rate", str(RATE)]
    before = [*record, "--format", "raw", "--full-filenames", "-o", runner.OUTPUT, "--"]
    return Profiler(f"py-spy {mode}", stacks.of_py_spy, before, stops_program=mode == "--native")


BARE = Profiler("bare")
FLOOR = Profiler("floor", before=[runner.FLOOR, "-F", str(RATE)])
RINGTAP = Profiler("ringtap", stacks.of_ringtap, runner.ringtap_record("-F", str(RATE)))
PY_SPY_NATIVE = py_spy("--native")
AUSTIN = [fetched("austin-3.7", "austin"), "-i", str(MICROSECONDS), "-o", runner.OUTPUT]
# Only the samples of Java code, without the many other events of the JDK's own settings.
FLIGHT_RECORDING = (
    f"-XX:StartFlightRecording=filename={stacks.FLIGHT_FILE},settings=none,"
    f"+jdk.ExecutionSample#enabled=true,+jdk.ExecutionSample#period={1000 // RATE}ms"
)
CPU_PROF = ("--cpu-prof", f"--cpu-prof-interval={MICROSECONDS}", f"--cpu-prof-name={runner.OUTPUT}")

OF_PYTHON = [PY_SPY_NATIVE, py_spy("--nonblocking"), Profiler("Austin", stacks.of_austin, AUSTIN)]
OF_JAVA = [Profiler("Flight Recorder", stacks.of_flight_recorder, flags=(FLIGHT_RECORDING,))]
OF_NODE = [Profiler("node --cpu-prof", stacks.of_node, flags=CPU_PROF)]
