"""A first report, with inlined frames, on the start of a program with 470 MB of debug information.

The program is Debian's wb_view, a viewer of brain scans in C++. All read the same file of perf's.
"""

import atexit
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
import urllib.parse
import urllib.request
from functools import cache, partial
from pathlib import Path

from bench import reading, runner
from bench.figures import (
    MEMORY,
    WALL,
    Column,
    Figures,
    Results,
    Target,
    against_best,
    fraction,
)

PACKAGE = "connectome-workbench"
PEERS = ("perf", "samply")
OFFLINE = os.environ | {"DEBUGINFOD_URLS": ""}


def unpack_with_dwarf(folder: Path) -> Path:
    """Leaves the program as a linker would: with its DWARF inside, and not compressed."""
    plan = runner.run(folder, ["apt-get", "install", "-s", "--no-install-recommends", PACKAGE])
    packages = re.findall(r"^Inst (\S+)", plan.read_text(), re.MULTILINE)
    runner.run(folder, ["apt-get", "download", *{*packages, PACKAGE}, f"{PACKAGE}-dbg"])
    for package in folder.glob("*.deb"):
        runner.run(folder, ["dpkg", "-x", package, "."])
        package.unlink()
    debug = max(folder.glob("usr/lib/debug/.build-id/*/*"), key=lambda path: path.stat().st_size)
    runner.run(folder, ["objcopy", "--decompress-debug-sections", debug])
    runner.run(folder, ["eu-unstrip", "usr/bin/wb_view", debug, "-o", "wb_view"])
    shutil.rmtree(folder / "usr/lib/debug")
    (folder / "wb_view").chmod(0o755)
    return folder / "wb_view"


@cache
def recording() -> Path:
    folder = Path(tempfile.mkdtemp(dir=runner.ROOT / "build"))
    atexit.register(shutil.rmtree, folder)
    program = unpack_with_dwarf(folder)
    (plugins,) = folder.glob("usr/lib/*/qt5/plugins")
    settings = [f"LD_LIBRARY_PATH={plugins.parent.parent}", f"QT_PLUGIN_PATH={plugins}"]
    record = runner.perf_record(reading.newest_perf(), "-F", "4000", "--call-graph", "dwarf")
    start = ["sh", "-c", '"$@" & sleep 5; kill -KILL $!', "sh", "env", *settings]
    runner.run(folder, ["xvfb-run", "-a", *record, *start, program, "-no-splash"])
    return folder / runner.OUTPUT


def started(command: runner.Command, folder: Path) -> subprocess.Popen[str]:
    environment = OFFLINE | {"HOME": str(folder), "XDG_CACHE_HOME": str(folder / "cache")}
    return subprocess.Popen(
        command,
        cwd=folder,
        env=environment,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )


def peak(process: subprocess.Popen[str]) -> float:
    """Of its largest process, since perf leaves DWARF to addr2line."""
    return float(os.wait4(process.pid, 0)[2].ru_maxrss * 1024)


def report(command: runner.Command, folder: Path) -> Figures:
    path, start = recording(), time.perf_counter()
    with started([*command, "-i", path], folder) as process:
        assert process.stdout
        if "caret::" not in process.stdout.read():
            raise runner.BenchError(f"{command[0]} has not named the program's functions")
        return {MEMORY: peak(process), WALL: time.perf_counter() - start}


def question(path: Path) -> bytes:
    """What the Firefox Profiler asks of samply when it opens a profile: every address's frames."""
    profile = json.loads(path.read_text())
    places = set()
    for thread in profile["threads"]:
        frames, libraries = thread["frameTable"], thread["resourceTable"]["lib"]
        for address, function in zip(frames["address"], frames["func"], strict=True):
            if address >= 0 and (resource := thread["funcTable"]["resource"][function]) >= 0:
                places.add((libraries[resource], address))
    names = [[each["debugName"], each["breakpadId"]] for each in profile["libs"]]
    return json.dumps({"memoryMap": names, "stacks": [sorted(places)]}).encode()


def samply(folder: Path) -> Figures:
    """The browser's own work is left out."""
    command: runner.Command = ["samply", "import", "--save-only", "-o", "p.json", recording()]
    seconds = runner.measure(folder, command).wall
    asked, start = question(folder / "p.json"), time.perf_counter()
    with started(["samply", "load", "--no-open", "p.json"], folder) as server:
        assert server.stdout
        link = next(line for line in server.stdout if "symbolServer=" in line)
        address = urllib.parse.unquote(link.partition("symbolServer=")[2].strip())
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        answer = direct.open(f"{address}/symbolicate/v5", asked).read()
        seconds += time.perf_counter() - start
        server.send_signal(signal.SIGKILL)
        if b"caret::" not in answer or b"inlines" not in answer:
            raise runner.BenchError("samply has not named the program's inlined functions")
        return {MEMORY: peak(server), WALL: seconds}


def contenders() -> dict[str, runner.Contender]:
    found: dict[str, runner.Contender] = {
        "ringtap": partial(report, [runner.RINGTAP, "report"]),
        "perf": partial(report, [reading.newest_perf(), "report", "--stdio", "--inline"]),
    }
    return found | dict.fromkeys(runner.installed("samply"), samply)


def targets(results: Results) -> list[Target]:
    faster = sorted(set(PEERS) & set(results), key=lambda peer: results[peer][WALL])[:1]

    def target(column: Column, aim: float) -> Target:
        ratio = against_best(results["ringtap"][column], results, column, faster)
        return Target(f"{column.title}, against the faster peer", ratio, fraction, None, 1, aim)

    return [target(WALL, 1 / 5), target(MEMORY, 1 / 2)]
