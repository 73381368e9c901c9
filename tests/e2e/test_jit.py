"""Names for code that is made at run time: perf maps, jitdumps, and their runtimes."""

import contextlib
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from harness import (
    NOBODY,
    Recording,
    binary,
    fetched_tool,
    finish,
    hear,
    need_root,
    record,
    run,
    start,
    tell,
    tool,
    wait_until,
    with_mounts,
    workload,
)
from perf_data import COMM, PerfData

FIRST = "map=%1$lx 10 first\n"
NAMES = {"first", "second", "own", "old", "new", "newest", "Lazy: f (a.js)", "unfinished"}
REUSE = ("load=old", "run=1,a", "load=new", "run=1,b", "move", "load=newest", "run=2,c", "run=1,d")
REUSED = {"a": {"old"}, "b": {"new"}, "c": {"new"}, "d": {"newest"}}


def remove_jit_files(recording):
    for comm in PerfData(recording.path).records(COMM):
        pid = int.from_bytes(comm.body[:4], "little")
        for path in (f"/tmp/perf-{pid}.map", f"jit-{pid}.dump"):
            Path(path).unlink(missing_ok=True)
    return recording


def names(recording):
    """For each of the workload's runs, the names of its code; "?" for none."""
    found = {}
    for thread, *frames in recording.stacks():
        if len(thread) == 1 and frames:
            if re.match(r"\[jit]$|memfd:code.*\+0x", frames[-1]):
                found.setdefault(thread, set()).add("?")
            elif frames[-1] in NAMES:
                found.setdefault(thread, set()).add(frames[-1])
    return found


def stored_names(*steps, **options):
    return names(remove_jit_files(record("--", workload("jit"), *steps, **options)))


def test_the_lines_of_a_map_may_be_untidy():
    lines = "map=\r\n\r\nnonsense\n0x%1$lx\t0x8\tLazy: f (a.js) \r\n%2$lx 8 unfinished"
    found = stored_names(lines, "run=1,a", "run=2,b", user=True)
    assert found == {"a": {"Lazy: f (a.js)"}, "b": {"unfinished"}}


def await_run(recording, thread):
    wait_until(
        lambda: (
            f"\n{thread};" in "\n" + recording.read("export", "-f", "folded", status=None).stdout
        )
    )


@pytest.mark.parametrize("clock", ["monotonic", "realtime"])
def test_a_reused_address_has_the_name_that_the_map_had_reached(clock):
    old = ("map=%1$lx 8 old\n", "run=1,a", "run=2,x", "wait")
    new = ("map=%1$lx 8 new\n", "run=1,b", "run=2,y", "wait", "run=1,c")
    recording = Recording(Path("perf.data"))
    command = (binary(), "record", "-k", clock, "-o", "perf.data", "--", workload("jit"))
    with start(*command, *old, *new, stdin=subprocess.PIPE) as process:
        for thread in "xy":
            hear(process)
            await_run(recording, thread)
            tell(process)
        finish(process)
    found = names(remove_jit_files(recording))
    assert found["a"] - {"?"} == {"old"}
    assert found["b"] <= {"new", "?"}
    assert found["c"] == {"new"}


def test_lines_that_come_late_and_disagree_name_nothing():
    lines = "map=%1$lx 8 old\n%1$lx 8 new\n%2$lx 8 second\n%2$lx 10 second\n"
    assert stored_names("run=1,a", "run=2,b", lines) == {"a": {"?"}, "b": {"second"}}


def test_a_childs_doubt_is_not_settled_by_its_parent():
    steps = ("map=%1$lx 8 first\n", "fork", "run=1,a", "map=%1$lx 8 old\n%1$lx 8 new\n")
    assert stored_names(*steps) == {"a": {"?"}}


def test_nothing_dates_a_map_for_a_file_of_perfs():
    steps = ("map=%1$lx 8 old\n%2$lx 8 second\n", "run=1,a", "map=%1$lx 8 new\n", "run=2,b")
    flags = ("-o", "perf.data", "-e", "cpu-clock:u", "--no-buildid", "--no-bpf-event")
    run(tool("perf"), "record", *flags, "--", workload("jit"), *steps)
    recording = Recording(Path("perf.data"))
    found = names(recording)
    remove_jit_files(recording)
    assert found == {"a": {"?"}, "b": {"second"}}


def test_a_jitdump_gives_the_name_that_held_at_the_time():
    assert stored_names(FIRST, *REUSE) == REUSED


def test_code_in_a_memfd_is_named():
    assert stored_names("memfd", FIRST, "run=1,a", "run=2,b") == {"a": {"first"}, "b": {"?"}}


@pytest.mark.parametrize("memory", [(), ("memfd",)])
def test_nameless_code_is_one_row_for_each_process(memory):
    command = " ".join((str(workload("jit")), *memory, "run=1,a", "run=2,b"))
    recording = record("--", "sh", "-c", f"{command}; {command}")
    report = recording.read("report").stdout
    assert len(re.findall(r"(?m)^ *[\d.]+% .* ms .* \[jit]$", report)) == 2
    assert len(set(re.findall(r"in \[jit], code that process (\d+) made", report))) == 2
    assert "write a perf map or a jitdump" in report
    script = recording.read("script", "-G", "-F", "comm,ip").stdout
    assert len(set(re.findall(r"(?m)^ *[ab] +(\w+)", script))) >= 4


def test_a_process_that_gives_some_names_gets_no_advice():
    recording = remove_jit_files(record("--", workload("jit"), FIRST, "run=1,a", "run=2,b"))
    assert "made at run time" not in recording.read("report").stdout


def lines_of_runs(recording):
    script = recording.read("script", "-G", "-F", "comm,ip,sym,srcline").stdout
    found = {}
    for thread, line in re.findall(r"(?m)^ *(\w) +\w+ (?:old|new|newest)\n  (\S+)", script):
        found.setdefault(thread, set()).add(re.sub(r"\[jit].*", "?", line))
    return found


def test_a_jitdump_gives_the_lines_that_held_at_the_time():
    steps = ("line=3", "load=old", "run=1,a", "line=8", "load=new", "run=1,b", "move")
    steps += ("load=newest", "run=2,c", "run=1,d")
    recording = record("--", workload("jit"), *steps)
    expected = {"a": {"loop.x:3"}, "b": {"loop.x:8"}, "c": {"loop.x:8"}, "d": {"?"}}
    assert lines_of_runs(recording.without_footer()) == expected
    assert lines_of_runs(remove_jit_files(recording)) == expected
    recording.read("embed")
    assert lines_of_runs(recording) == expected


def test_a_child_inherits_names_until_it_gives_its_own():
    steps = ("map=%1$lx 8 first\n%2$lx 8 second\n", "run=2,a", "fork", "map=#%1$lx\n%2$lx 8 own\n")
    found = stored_names(*steps, "run=1,b", "run=2,c")
    assert found == {"a": {"second"}, "b": {"first"}, "c": {"own"}}


@pytest.mark.parametrize(
    ("clock", "expected"),
    [(("-k", "mono"), REUSED), ((), {"a": {"?"}, "b": {"?"}, "c": {"new"}, "d": {"?"}})],
)
def test_a_file_of_perfs_needs_no_injection(clock, expected):
    flags = ("-o", "perf.data", "-e", "cpu-clock:u", "--no-buildid", "--no-bpf-event", *clock)
    run(tool("perf"), "record", *flags, "--", workload("jit"), *REUSE)
    assert names(Recording(Path("perf.data"))) == expected


@contextlib.contextmanager
def paused_jit(*steps, inside=()):
    """Records the workload, and yields the pid that it sees once the recorder has seen it run."""
    command = (binary(), "record", "-o", "perf.data", "--", *inside, "./jit", *steps, "wait")
    shutil.copy(workload("jit"), "jit")
    with start(*command, stdin=subprocess.PIPE) as process:
        yield int(hear(process))
        tell(process)
        finish(process)


@pytest.mark.parametrize("steps", [(FIRST, "run=1,a"), ("load=first", "run=1,a")])
def test_names_outlive_the_namespaces_of_their_process(steps):
    private = with_mounts("mount -t tmpfs - /tmp; cp jit /tmp; cd /tmp")
    recording = Recording(Path("perf.data"))
    with paused_jit(*steps, inside=("unshare", "--pid", "--fork", *private)) as pid:
        assert pid == 1
        await_run(recording, "a")
    assert names(recording) == {"a": {"first"}}


@pytest.mark.parametrize("flaw", ["symbolic link", "hard link", "fifo", "owner", "age"])
def test_a_map_that_may_be_another_ones_is_not_used(flaw):
    if flaw == "owner":
        need_root()
    with paused_jit(FIRST, "run=1,a") as pid:
        path = Path(f"/tmp/perf-{pid}.map")
        other = path.with_suffix(".other")
        if flaw == "owner":
            os.chown(path, NOBODY, NOBODY)
        elif flaw == "age":
            os.utime(path, (1, 1))
        else:
            path.rename(other)
            link = {"symbolic link": os.symlink, "hard link": os.link}.get(flaw)
            link(other, path) if link else os.mkfifo(path)
    # A reader has no way to tell a map's age, so the recorder's choice is what counts there.
    if flaw == "age":
        path.unlink()
    recording = Recording(Path("perf.data"))
    found, said = names(recording), recording.read("report").stderr
    path.unlink(missing_ok=True)
    other.unlink(missing_ok=True)
    assert flaw == "age" or f"the perf map or jitdump of process {pid}" in said
    assert found == {"a": {"?"}}


def stacks_of_runtime(*command):
    recording = remove_jit_files(record("-F", 1000, "--no-runtimes", "--", *command))
    return recording.stacks()


def calls(stacks, outer, inner):
    """The stacks with a name that holds `outer`, and further in one that holds `inner`."""
    return stacks.where(lambda stack: inner in ";".join(stack).partition(outer)[2])


@pytest.mark.once
@pytest.mark.parametrize("flag", ["--perf-basic-prof", "--perf-prof"])
def test_node(flag):
    Path("work.js").write_text("""
        function inner(n) { let x = 1; while (n--) x = (x * 31 + n) | 0; return x; }
        function outer() { for (let i = 0; i < 60; i++) inner(1e6); }
        outer();
    """)
    stacks = stacks_of_runtime(
        tool("node"), flag, "--interpreted-frames-native-stack", "--no-turbo-inlining", "work.js"
    )
    assert calls(stacks, "outer", "inner").total() > 30


LOOP_IN_LINES = """function inner(n) {
    let x = 1;
    while (n--)
        x = (x * 31 + n) | 0;
    return x;
}
for (let i = 0; i < 60; i++) inner(1e6);
"""


@pytest.mark.once
def test_node_gives_lines_of_optimised_code():
    Path("work.js").write_text(LOOP_IN_LINES)
    command = (tool("node"), "--perf-prof", "--no-turbo-inlining", "work.js")
    recording = remove_jit_files(record("-F", 1000, "--no-runtimes", "--", *command))
    script = recording.read("script", "-G", "-F", "ip,sym,srcline").stdout
    lines = re.findall(r":\*inner .*\n  (\S+)", script)
    assert sum(line in ("work.js:3", "work.js:4") for line in lines) > max(20, 0.9 * len(lines))
    assert not re.search(r":[~^]inner .*\n  work", script)


@pytest.mark.once
def test_node_without_its_flag_is_told_which():
    Path("work.js").write_text(LOOP_IN_LINES)
    recording = record("-F", 1000, "--no-runtimes", "--", tool("node"), "work.js")
    assert "run node with --perf-prof" in recording.read("report").stdout


@pytest.mark.once
def test_node_reuses_addresses_and_no_phase_gets_another_ones_name():
    Path("work.js").write_text("""
        for (let phase = 0; phase < 12; phase++) {
            process.title = "phase" + phase;
            (() => {
                const work = eval(`(function work${phase}(n) {
                    let x = 1; while (n--) x = (x * 31 + n) | 0; return x; })`);
                for (let i = 0; i < 30; i++) work(1e6);
            })();
            for (let i = 0; i < 3; i++) gc();
        }
    """)
    flags = ("--perf-basic-prof", "--expose-gc", "--no-turbo-inlining")
    right = 0
    for (thread, *frames), count in stacks_of_runtime(tool("node"), *flags, "work.js").items():
        if named := re.search(r"work(\d+)", frames[-1]):
            assert thread == f"phase{named[1]}"
            right += count
    assert right > 100


JAVA_MAP_AT_EXIT = ("-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit")
JAVA_FRAMES = ("-XX:+PreserveFramePointer", "-XX:-Inline")


@pytest.mark.once
def test_java():
    Path("Work.java").write_text("""
        class Work {
            static int inner(int n) { int x = 1; while (n-- > 0) x = x * x + n; return x; }
            static int outer() { return inner(1000); }
            public static void main(String[] words) {
                int sum = 0;
                for (int i = 0; i < 200000; i++) sum += outer();
                System.out.println(sum);
            }
        }
    """)
    run(tool("javac"), "-J-XX:TieredStopAtLevel=1", "Work.java")
    stacks = stacks_of_runtime(tool("java"), *JAVA_MAP_AT_EXIT, *JAVA_FRAMES, "Work")
    assert calls(stacks, "Work.outer", "Work.inner").total() > 30


@pytest.mark.once
def test_python():
    python = fetched_tool("python-3.12/bin/python3")
    Path("work.py").write_text(
        "def inner():\n    for _ in range(8000000): pass\ndef outer(): inner()\nouter()\n"
    )
    stacks = record("--no-runtimes", "--", python, "-X", "perf", "work.py").stacks()
    assert calls(stacks, "py::inner", "_PyEval_EvalFrameDefault").total() > 20
