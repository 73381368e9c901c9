"""The examples, built against the installed library in each of the ways that a user might."""

import re
import shutil
import subprocess
import time
from pathlib import Path

import pytest
from harness import (
    REPOSITORY,
    finish,
    hear,
    new_folder,
    run,
    start,
    wait_until,
    with_tracefs,
    workload,
)

EXAMPLES = REPOSITORY / "examples"
WARNINGS = "-Wall -Wextra -Wconversion -pedantic -Werror"
FETCHING_PROJECT = """
cmake_minimum_required(VERSION 3.19)
project(user C)
include(FetchContent)
FetchContent_Declare(ringtap GIT_REPOSITORY "${URL}" GIT_TAG main)
FetchContent_MakeAvailable(ringtap)
add_executable(count "${ringtap_SOURCE_DIR}/examples/count.c")
target_link_libraries(count PRIVATE ringtap::ringtap)
"""


@pytest.fixture(
    scope="module",
    params=["pkg-config shared", "pkg-config static", "cmake shared", "cmake static"],
)
def built(request, prefix, libdir, pkg_config):
    """A folder with every example in it."""
    folder, static = new_folder(), "static" in request.param
    if "cmake" in request.param:
        options = [f"-DCMAKE_PREFIX_PATH={prefix}", f"-DCMAKE_C_FLAGS=-O2 {WARNINGS}"]
        options += ["-DLIBRARY=ringtap::static"] if static else []
        run("cmake", "-GNinja", "-S", EXAMPLES, "-B", folder, *options)
        run("cmake", "--build", folder)
    else:
        flags = [*pkg_config("--cflags", "--libs", "ringtap"), f"-Wl,-rpath,{libdir}"]
        if static:
            flags = pkg_config("--static", "--cflags", "--libs", "ringtap")
            flags[flags.index("-lringtap")] = "-l:libringtap.a"
        for source in EXAMPLES.glob("*.c"):
            run("gcc", "-std=c11", *WARNINGS.split(), source, *flags, "-o", folder / source.stem)
    assert ("libringtap.so.0" in run("ldd", folder / "count").stdout) != static
    return folder


def check_count(program):
    counts = dict(reversed(line.split()) for line in run(program).stdout.splitlines())
    counts = {name.partition(":")[0]: int(value) for name, value in counts.items()}
    assert 1000 <= counts["page-faults"] < 1020
    assert counts["task-clock"] > 0


def test_count(built):
    check_count(built / "count")


def test_self_profile(built):
    samples = re.split(r"^self_profile \d+\n", run(built / "self_profile").stdout, flags=re.M)
    stacks = [[line.split()[1] for line in sample.splitlines()] for sample in samples]
    working = [stack for stack in stacks if stack[:1] == ["work"]]
    assert len(working) >= 10
    assert all(stack[1] == "main" and stack[-1] == "_start" for stack in working)


def test_tracepoint(built):
    command = ("sh", "-c", "/bin/true; /bin/true; /bin/true; exit")
    event = "sched:sched_process_exec"
    output = run(built / "tracepoint", event, *command, under=with_tracefs()).stdout
    assert len(re.findall(rf" true \d+ {event}: filename=/bin/true pid=\d+ ", output)) == 3
    assert output.endswith("\n0 lost\n")


def test_flight_recorder(built, prefix):
    output = run(built / "flight_recorder").stdout
    assert "request 13 was slow\n" in output
    dumps = re.findall(r"wrote (.*)", output)
    assert len(dumps) == output.count("was slow") + 1
    folded = run(prefix / "bin/ringtap", "export", "-i", dumps[0]).stdout
    assert sum(map(int, re.findall(r";main;serve (\d+)", folded))) >= 10


def test_read_recording(built, prefix):
    run(prefix / "bin/ringtap", "record", "--", built / "self_profile")
    folded = run(prefix / "bin/ringtap", "export").stdout
    output = run(built / "read_recording", "perf.data").stdout
    assert output.startswith(f"{sum(map(int, re.findall(r' ([0-9]+)$', folded, re.M)))} samples\n")
    assert f" {sum(map(int, re.findall(r';work ([0-9]+)', folded)))} work\n" in output
    assert "missing.data" in run(built / "read_recording", "missing.data", status=1).stderr


def test_wall_clock_prints_the_table_of_report(built, prefix):
    ringtap = prefix / "bin/ringtap"
    run(ringtap, "record", "--off-cpu", "--", workload("waits"), 1)
    flags = ("--focus", "work|queue_up", "-s", "sym", "-t", ",", "-q")
    table = run(built / "wall_clock", "work|queue_up", "perf.data").stdout.splitlines()
    assert table == run(ringtap, "report", *flags).stdout.splitlines()
    assert any(row.endswith(",work") for row in table)
    assert not any(row.endswith(",doze") for row in table)


def test_wall_clock_prints_the_same_from_a_live_process(built, prefix):
    ringtap = prefix / "bin/ringtap"
    with start(workload("stuck"), stdin=subprocess.PIPE) as target:
        hear(target)
        run(ringtap, "record", "--off-cpu", "--duration", "100ms", "-p", target.pid)
        with start(built / "wall_clock", "take_twice", "-p", target.pid) as watcher:
            wait_until(lambda: "poll" in Path(f"/proc/{watcher.pid}/wchan").read_text())
            time.sleep(0.2)
            target.stdin.close()
            live = finish(watcher).stdout

    def main_rows(table):
        """On its way out, the live thread may wait for a CPU."""
        rows = (row.split(",") for row in table.splitlines())
        return {name for _, total, name in rows if float(total) > 50}

    stored = run(built / "wall_clock", "take_twice", "perf.data").stdout
    assert main_rows(live) == main_rows(stored) >= {"deadlock", "take_twice"}


def test_fetch_content(folder):
    """From a repository of the working tree, so that what is not yet committed counts too."""
    origin = folder / "origin"
    for name in ("abi", "cli", "cmake", "examples", "include", "src", "web"):
        shutil.copytree(REPOSITORY / name, origin / name)
    shutil.copy(REPOSITORY / "CMakeLists.txt", origin)
    git = ("git", "-C", origin, "-c", "user.name=test", "-c", "user.email=test@example.invalid")
    run(*git, "init", "-b", "main")
    run(*git, "add", ".")
    run(*git, "commit", "-m", "The tree under test")

    Path("CMakeLists.txt").write_text(FETCHING_PROJECT)
    cache = {"CCACHE_BASEDIR": str(folder), "CCACHE_DIR": str(Path.home() / ".cache/ccache")}
    launcher = "-DCMAKE_C_COMPILER_LAUNCHER=ccache"
    run("cmake", "-GNinja", "-B", "build", f"-DURL={origin.as_uri()}", launcher, env=cache)
    run("cmake", "--build", "build", "--target", "count", env=cache, timeout=600)
    check_count(folder / "build/count")
