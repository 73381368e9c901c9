"""Memory, descriptors and disks fail, and binaries change under us. The command never notices.

A test of memory fails one allocation from each place in the code, or from a seeded sample of the
places. With RINGTAP_TEST_EVERY_ALLOCATION=1 it fails every allocation in turn.
"""

import atexit
import contextlib
import errno
import gzip
import itertools
import os
import random
import re
import shutil
import signal
import stat
import subprocess
from pathlib import Path

import pytest
from harness import (
    Recording,
    finish,
    hear,
    need_root,
    new_folder,
    preloading,
    record,
    recorder,
    ringtap,
    run,
    start,
    tell,
    tool,
    wait_until,
    with_tracefs,
    workload,
)
from made_up import build_id, functions, sample_at
from puppets import CALLS, ended, launched

pytestmark = pytest.mark.once

NAMES_MEMORY = re.compile("memory|cannot start a thread")
SWEEPS_ALL = bool(os.environ.get("RINGTAP_TEST_EVERY_ALLOCATION"))


def run_in_emptied_folder(arguments, **variables):
    for path in Path().iterdir():
        path.unlink()
    # libdw does not survive a failed allocation, and docs/names.md says so.
    return ringtap(*arguments, env=preloading("faults", SPARE="libdw", **variables), status=None)


def choose_allocations(callers, limit):
    """The number of one allocation from each place in the code, for at most `limit` places."""
    if SWEEPS_ALL:
        return range(1, len(callers) + 1)
    chance, by_place = random.Random(0), {}
    for number, place in enumerate(callers, 1):
        by_place.setdefault(place, []).append(number)
    numbers = [chance.choice(numbers) for numbers in by_place.values()]
    return sorted(chance.sample(numbers, min(limit, len(numbers))))


def each_allocation_failing(*arguments, limit=1000):
    """Yields the results of runs in which one allocation fails, each in an emptied folder."""
    run_in_emptied_folder(arguments)  # The first run may fill the cache of kernel symbols.
    assert run_in_emptied_folder(arguments, LIST_ALLOCATIONS=1).returncode == 0
    callers = Path("allocations").read_text().split()
    assert len(callers) > 20
    for number in choose_allocations(callers, limit):
        result = run_in_emptied_folder(arguments, FAIL_ALLOCATION=number)
        Path("failed").unlink(missing_ok=True)
        result.args.insert(0, f"FAIL_ALLOCATION={number}")
        assert result.returncode == 0 or NAMES_MEMORY.search(result.stderr), result
        yield result


def test_each_allocation_of_a_recorder_fails():
    flags = ("-e", "cpu-clock", "-m", 64, "-z", "--timestamp-filename")
    script = f"echo began; {workload('spin')} 2 && echo ended"
    for result in each_allocation_failing("record", *flags, "--", "sh", "-c", script):
        assert (result.returncode, result.stdout) in (
            (0, "began\nended\n"),
            (125, "began\nended\n"),
            (125, ""),
        )
        infos = [Recording(path).info() for path in Path().iterdir()]
        assert len(infos) == bool(result.stdout and "a thread" not in result.stderr)
        assert result.returncode or infos[0]["finished"]


def test_each_allocation_of_stat_fails():
    for result in each_allocation_failing("stat", "-e", "task-clock,faults", "--", "echo", "ran"):
        assert result.returncode in (0, 125)
        assert result.returncode or (result.stdout == "ran\n" and "faults" in result.stderr)


@pytest.fixture(scope="module")
def small():
    path = new_folder() / "small.data"
    return record("-z", "-e", "cpu-clock:u", "--", workload("spin"), 3, output=path)


@pytest.mark.parametrize(
    "command",
    [
        "report --no-inline",
        "script --no-inline",
        "info",
        "dump",
        # These read DWARF for lines, and without --symfs would go through all of libc's.
        *(f"export --symfs . -o out -f {kind}" for kind in ("svg", "html", "pprof", "firefox")),
    ],
)
def test_each_allocation_of_a_reader_fails(small, command):
    for result in each_allocation_failing(*command.split(), "-i", small.path):
        assert result.returncode in (0, 1, 2)
        assert "unfinished" not in result.stderr
        assert os.listdir() == ["out"] * ("-o" in command and not result.returncode)


# Each of these makes a recording in the working directory, and returns the flags that read it.


def sampled(program, *symbols):
    """A copy of the program is ./program, and has samples in the functions that match."""
    program = Path(shutil.copy(program, "program")).absolute()
    ranges = [at for name, at in functions(program).items() if re.search("|".join(symbols), name)]
    addresses = [address for at in ranges for address in at[:: len(at) // 3 + 1]]
    return ("-i", sample_at(program, addresses).path)


def inlined(*flags):
    return sampled(workload("inlined", *flags), "work", "main")


def compressed(form):
    flags = inlined()
    run("objcopy", f"--compress-debug-sections={form}", "program")
    return flags


def linked(*flags):
    reading = inlined(*flags)
    run("objcopy", "--only-keep-debug", "program", "debug")
    run("objcopy", "-S", "--add-gnu-debuglink=debug", "program")
    return reading


def by_build_id():
    flags, identity = linked(), build_id("program")
    folder = Path("root/usr/lib/debug/.build-id", identity[:2])
    folder.mkdir(parents=True)
    Path("program").rename(folder / identity[2:])
    Path("debug").rename(folder / f"{identity[2:]}.debug")
    return (*flags, "--symfs", Path("root").absolute())


def shared_by_dwz():
    flags = inlined()
    run(tool("dwz"), "--relative", "-m", "shared", "program", shutil.copy("program", "twin"))
    return flags


def minidebuginfo():
    flags = inlined()
    run("objcopy", "--only-keep-debug", "program", "mini")
    run("objcopy", "--strip-debug", "mini")
    run(tool("xz"), "mini")
    run("objcopy", "-S", "--add-section", ".gnu_debugdata=mini.xz", "program")
    return flags


def stripped():
    flags = inlined()
    run("objcopy", "-S", "program")
    return flags


def mangled():
    """Overloads, a parameter pack, and Rust's two schemes, the newer with a Unicode name."""
    symbols = (
        "_Z5parsei",
        "_Z5parsePKc",
        "_Z4packIJidEEvDpT_",
        "_ZN5words5tally17h0123456789abcdefE",
        "_RNvC5wordsu8gdel_5qa",
    )
    text = "".join(f'int f{i}() asm("{name}"); int f{i}() {{}}\n' for i, name in enumerate(symbols))
    run(tool("gcc"), "-g", "-xc", "-", "-o", "built", feed=text + "int main() {}")
    return sampled("built", "^_[ZR]")


def recorded(*flags, program, **options):
    """The root has the program and its libraries, but not libc's DWARF, which is slow to read."""
    path = record(*flags, "--", *program, **options).path
    for binary in (program[0], *re.findall(r"/\S+", run("ldd", program[0]).stdout)):
        copy = Path(f"root{Path(binary).resolve()}")
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(binary, copy)
    return ("-i", path, "--symfs", Path("root").absolute())


def raw_stacks(*flags):
    program = (workload("inlined", *flags), 10)
    return recorded("--no-unwind", "-F", 1000, "-e", "cpu-clock:u", program=program)


def tracepoint(event):
    return recorded("-e", event, program=(tool("sleep"), 0.001), under=with_tracefs())


def perf_map():
    """The file stores no names, so the reader goes to the map itself."""
    program = (workload("jit"), "map=%1$lx 10 made\n", "run=1,a")
    flags = recorded("-F", 200, "-e", "cpu-clock:u", program=program)
    pid = int(ringtap("script", *flags, "-F", "pid").stdout.split()[0])
    atexit.register(Path(f"/tmp/perf-{pid}.map").unlink)
    os.truncate(flags[1], flags[1].stat().st_size - 1)
    return flags


def waits():
    need_root()
    return recorded("--off-cpu", "-F", 200, program=(workload("waits"), 1), under=with_tracefs())


def intervals(command, *program):
    ringtap(command, "record", "-g", "--", *program, under=with_tracefs())
    return ("-i", Path("perf.data").absolute(), "--symfs", new_folder())


def two_builds():
    before = Path(inlined()[1]).rename("before.data").absolute()
    Path("after").mkdir()
    with contextlib.chdir("after"):
        return (before, inlined("-O1")[1])


LINES = "script -F comm,ip,sym,dso,srcline"
FOLDED = "export -f folded"
DEBUG_FRAME = ("-fno-asynchronous-unwind-tables", "-fno-exceptions", "-gz")
# A name: the command, what its output must hold, and the function that makes its input.
READINGS = {
    "demangling": ("report", r"(?s)(?=.*parse\(int\))(?=.*tally)(?=.*gödel).*pack<", mangled),
    "lines": (LINES, r"inlined\.cpp:\d+ \(inlined", inlined),
    "pprof": ("export -f pprof -o out", "shop::open", inlined),
    "zlib": (FOLDED, "shop::open", lambda: compressed("zlib")),
    "zlib-gnu": (FOLDED, "shop::open", lambda: compressed("zlib-gnu")),
    "zstd": (FOLDED, "shop::open", lambda: compressed("zstd")),
    "debuglink": (LINES, "shop::open", lambda: linked("-Wl,--build-id=none")),
    "build-id": ("report --json", "shop::open", by_build_id),
    "dwz": (LINES, "shop::open", shared_by_dwz),
    "minidebuginfo": (FOLDED, "work", minidebuginfo),
    "stripped": ("report", "is stripped", stripped),
    "raw-stacks": (FOLDED, "_start;.*;main;work", raw_stacks),
    "debug-frame": (FOLDED, "main;work", lambda: raw_stacks(*DEBUG_FRAME)),
    "fields": ("script", "prev_comm=sleep", lambda: tracepoint("sched:sched_switch")),
    "kernel-names": ("script", "=hrtimer_wakeup", lambda: tracepoint("timer:hrtimer_start")),
    "sum": ("report --sum prev_prio", "prev_prio", lambda: tracepoint("sched:sched_switch")),
    "perf-map": (FOLDED, ";made ", perf_map),
    "off-cpu": (FOLDED, "doze", waits),
    "filters": (f"{FOLDED} --focus wor.|main --ignore ato[fi] --fold Cle.k", "work", inlined),
    "trace": (
        "trace -S --json",
        "dawdle",
        lambda: intervals("trace", workload("system_calls"), "slow", 1),
    ),
    "lock": ("lock --json", "want", lambda: intervals("lock", workload("wakers"), "mutex")),
    "keys": ("report -s prev_comm", "sleep", lambda: tracepoint("sched:sched_switch")),
    "diff": ("diff --json", "work", two_builds),
}


def output_of(result):
    return gzip.decompress(Path("out").read_bytes()) if "-o" in result.args else result.stdout


@pytest.mark.parametrize("name", READINGS)
def test_a_failed_allocation_gives_an_error_or_the_whole_output(name, monkeypatch):
    command, feature, make_input = READINGS[name]
    arguments = (*command.split(), *make_input())
    monkeypatch.chdir(new_folder())
    expected = output_of(run_in_emptied_folder(arguments))
    assert re.search(feature, str(expected))
    for result in each_allocation_failing(*arguments, limit=60):
        assert result.returncode in (0, 1, 2), result
        assert result.returncode or output_of(result) == expected, result


def is_whole_recording():
    """Reads ./perf.data without any binary, so every name is one that the recorder stored."""
    stacks = Recording(Path("perf.data")).stacks("--symfs", ".").under("work")
    outermost = ("program", "_start", "__libc_start_main")
    return stacks and all(stack[:3] == outermost and "main" in stack for stack in stacks)


@contextlib.contextmanager
def launching(program):
    yield ("--", program, 5)


@contextlib.contextmanager
def attaching(program):
    """The program is stopped, except while the recorder's command lets it run for two ticks."""
    with start(program, 1e9, "wait", stdin=subprocess.PIPE) as process:
        hear(process)
        process.send_signal(signal.SIGSTOP)
        tell(process)
        script = f"""ticks() {{ cut -d' ' -f14 /proc/{process.pid}/stat; }}
            end=$(($(ticks) + 2))
            kill -CONT {process.pid}
            while [ $(ticks) -lt $end ]; do sleep 0.01; done
            kill -STOP {process.pid}"""
        yield ("-p", process.pid, "--", "sh", "-c", script)


@pytest.mark.parametrize("target", [launching, attaching])
def test_a_failed_allocation_gives_an_error_or_a_whole_recording(target, monkeypatch):
    linked(*DEBUG_FRAME)
    program = Path("program").absolute()
    monkeypatch.chdir(new_folder())
    with target(program) as flags:
        for result in each_allocation_failing("record", "-e", "cpu-clock:u", *flags, limit=30):
            # A queue that cannot grow sheds records as a full one does, and the recorder says so.
            has_shed = re.search("were lost|dropped", result.stderr)
            assert result.returncode or has_shed or is_whole_recording(), result


def limited(descriptors):
    return {"under": ("prlimit", f"--nofile={descriptors}")}


def test_a_failed_allocation_of_embed_gives_an_error_or_the_whole_file(small):
    arguments = ("embed", "--symfs", workload("spin").parent, "-i", small.path, "-o", "out")
    run_in_emptied_folder(arguments)
    expected = Path("out").read_bytes()
    for result in each_allocation_failing(*arguments, limit=60):
        assert result.returncode in (0, 1, 2), result
        assert os.listdir() == [] if result.returncode else Path("out").read_bytes() == expected


def test_descriptors_run_out_at_each_step():
    outcomes = []
    for limit in itertools.count(5):
        Path("perf.data").unlink(missing_ok=True)
        command = ("--", workload("spin"), 30)
        recording = record(*command, status=None, **limited(limit))
        if recording.result.returncode:
            outcomes.append("refused")
            assert (recording.result.returncode, os.listdir()) == (125, [])
        elif "descriptors ran out" in recording.result.stderr:
            outcomes.append("warned")
            assert recording.info()["samples"] > 60
        else:
            break
        assert "ulimit -n" in recording.result.stderr
    assert {"refused", "warned"} == set(outcomes)
    assert recording.stacks().share("_start", "__libc_start_main") > 0.5


def test_more_binaries_than_descriptors_cost_no_stack_and_no_rotation():
    for number in range(100):
        shutil.copy(workload("spin", "-Wl,--build-id=none"), f"spin-{number}")
    script = "for program in ./spin-*; do $program 3; done"
    limit = 50 + 4 * os.cpu_count()
    result = record("--switch-output=40K", "--", "sh", "-c", script, **limited(limit)).result
    assert "ran out" not in result.stderr
    threads = set()
    for path in Path().glob("perf.data.*"):
        stacks = Recording(path).read("export", "-f", "folded", **limited(20)).stdout
        threads.update(re.findall(r"^(spin-\d+);_start;.*;main;spin ", stacks, re.M))
    assert len(threads) == 100


@pytest.mark.parametrize("flags", [[], ["-z"], ["--switch-output=1G"]], ids=str)
@pytest.mark.parametrize(("cause", "cure"), [(errno.EDQUOT, "free some"), (errno.EIO, "dmesg")])
def test_a_quota_or_a_bad_disk(cause, cure, flags):
    def has_failed():
        target.do("call", 10000)
        return "cannot write" in Path("errors").read_text()

    variables = preloading("faults", FAIL_WRITES=f"{300000 if '-z' in flags else 3000000},{cause}")
    under = (
        "sh",
        "-c",
        'exec "$@" 2>errors',
        "sh",
        "env",
        f"LD_PRELOAD={variables.pop('LD_PRELOAD')}",
    )
    with launched(*CALLS, *flags, under=under, env=variables) as (process, target):
        wait_until(has_failed)
        assert target.do("thread", 1)
        recording = ended(process, 125)
    errors = Path("errors").read_text()
    assert (errors.count(os.strerror(cause)), errors.count(cure)) == (1, 1)
    seen_by_perf = run(tool("perf"), "script", "-F", "tid").stdout.count("\n")
    assert 0 < seen_by_perf <= recording.info()["samples"]


def test_a_failure_that_is_told_only_on_closing():
    variables = preloading("faults", FAIL_CLOSING=errno.EDQUOT)
    assert "quota" in record("--", "true", env=variables, status=125).result.stderr


@pytest.mark.parametrize("size", [0, 100, 5000])
def test_a_binary_is_truncated_while_we_hold_it(size):
    shutil.copy(workload("spin"), "spin")
    with recorder(script="./spin 20; echo; read go; ./spin 0; echo survived") as process:
        hear(process)
        held = Path(f"/proc/{process.pid}/fd")
        # Once the program is sampled, a copy in memory takes the place of its file.
        is_program = re.compile("/spin$|/memfd:ringtap-binary").search
        wait_until(lambda: any(is_program(os.path.realpath(fd)) for fd in held.iterdir()))
        os.truncate("spin", size)
        assert finish(process, feed="\n").stdout == "survived\n"
    recording = Recording(Path("perf.data"))
    assert recording.info()["finished"]
    assert recording.stacks().of_thread("spin").total() > 40


def make_special(path, kind):
    if kind == "fifo":
        os.mkfifo(path)
    else:
        need_root()
        os.mknod(path, stat.S_IFCHR | 0o600, os.stat("/dev/zero").st_rdev)


@pytest.mark.parametrize("kind", ["fifo", "device"])
def test_a_binary_turns_into_something_endless(kind):
    program = Path(shutil.copy(workload("spin"), "spin")).absolute()
    unnamed = sample_at(program, functions(program)["main"])
    # The recorder is stopped meanwhile, so it first looks when the program has gone.
    script = "kill -STOP $PPID; ./spin 10; rm spin; echo; read go; kill -CONT $PPID"
    with recorder("--call-graph", "dwarf,2048", script=script) as process:
        hear(process)
        make_special(program, kind)
        finish(process, feed="\n")
    for recording in (Recording(Path("perf.data")), unnamed):
        assert any(name.startswith("spin+0x") for name in recording.stacks().functions())


@pytest.mark.parametrize("kind", ["fifo", "device"])
def test_a_perf_map_is_something_endless(kind):
    with recorder(script=f"exec {workload('jit')} wait run=1,a") as process:
        path = Path(f"/tmp/perf-{hear(process)}.map")
        path.unlink(missing_ok=True)
        make_special(path, kind)
        try:
            finish(process, feed="\n")
            names = Recording(Path("perf.data")).stacks().of_thread("a").functions()
        finally:
            path.unlink()
    assert "[jit]" in names
