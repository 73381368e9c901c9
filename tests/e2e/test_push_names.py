"""ringtap record --push: names of generated code, which come later than its samples."""

import contextlib
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import binary, finish, hear, run, start, tell, tool, wait_until, workload
from pushing import serve, totals
from test_jit import JAVA_FRAMES, JAVA_MAP_AT_EXIT, calls

pytestmark = pytest.mark.usefixtures("no_proxies")


def jit_names(server):
    found = {}
    for thread, *frames in server.pyroscope.stacks():
        if len(thread) == 1 and re.match(r"\[jit]|jit:", frames[-1]):
            found.setdefault(thread, set()).add(re.sub(r"\[jit].*", "?", frames[-1]))
    return found


@contextlib.contextmanager
def pushed_program(server, *command, interval="100ms"):
    """The command's first line is its pid."""
    flags = ("--no-runtimes", "--push", server.url, "-F", 500, "--push-interval", interval)
    with start(binary(), "record", *flags, "--", *command, stdin=subprocess.PIPE) as process:
        process.target = int(hear(process))
        process.map = Path(f"/tmp/perf-{process.target}.map")
        try:
            yield process
        finally:
            process.map.unlink(missing_ok=True)


def test_names_that_come_late_reach_earlier_intervals():
    name = "jit:" + "é" * 40000
    steps = ("wait", "run=1,a", "run=2,b", "wait", f"map=%1$lx 8 {name}\n")
    with (
        serve() as server,
        pushed_program(server, workload("jit"), *steps, interval="1s") as process,
    ):
        tell(process)
        hear(process)
        time.sleep(1.2)
        result = finish(process, feed="\n")
    assert jit_names(server) == {"a": {name[: 4 + 65528 // 2] + "…"}, "b": {"?"}}
    assert server.pyroscope.stacks().total() == totals(result).samples


def test_a_map_that_is_written_anew_replaces_the_old_and_an_emptied_one_does_not():
    first = "map=8 8 stub\n%1$lx 8 jit:old\n%2$lx 8 jit:kept\n"
    steps = ("wait", first, "run=1,a", "wait", "map=%1$lx 8 jit:new\n", "wait", "run=2,b", "wait")
    steps += ("map=8 8 stub\n%1$lx 8 jit:newest\n", "wait", "run=1,c", "run=2,d")
    with serve() as server, pushed_program(server, workload("jit"), *steps) as process:
        for thread in "ab":
            tell(process)
            hear(process)
            wait_until(lambda thread=thread: thread in jit_names(server))
            process.map.write_text("")
            tell(process)
            hear(process)
        finish(process, feed="\n")
    found = jit_names(server)
    assert "jit:old" in found["a"] <= {"jit:old", "?"}
    assert "jit:kept" in found["b"]
    assert found["c"] - {"?"} == {"jit:newest"}
    assert found["d"] == {"?"}


@pytest.fixture
def java():
    """Each line of input starts a phase with methods of its own."""
    phases = "".join(
        f"""
        static int inner{n}(int n) {{ int x = 1; while (n-- > 0) x = x * x + n; return x; }}
        static int outer{n}() {{ return inner{n}(1000); }}"""
        for n in (1, 2)
    )
    Path("Work.java").write_text(f"""
        class Work {{ {phases}
            public static void main(String[] words) throws Exception {{
                System.out.println(ProcessHandle.current().pid());
                for (int line, sum = 0; (line = System.in.read()) > '0'; System.in.read()) {{
                    for (int i = 0; i < 200000; i++) sum += line == '1' ? outer1() : outer2();
                    System.out.println(sum);
                }}
            }}
        }}
    """)
    run(tool("javac"), "-J-XX:TieredStopAtLevel=1", "Work.java")
    return tool("java"), *JAVA_FRAMES


def work(process, phase):
    process.stdin.write(f"{phase}\n")
    process.stdin.flush()
    hear(process)


@pytest.mark.once
def test_java_is_named_by_the_map_that_it_writes_at_exit(java):
    command = (*java, *JAVA_MAP_AT_EXIT, "Work")
    with serve() as server, pushed_program(server, *command, interval="500ms") as process:
        work(process, 1)
        finish(process, feed="\n")
    assert calls(server.pyroscope.stacks(), "Work.outer1", "Work.inner1").total() > 20


@pytest.mark.once
def test_java_is_named_by_each_map_that_it_is_asked_for(java):
    def named(phase):
        return calls(server.pyroscope.stacks(), f"Work.outer{phase}", f"Work.inner{phase}").total()

    with serve() as server, pushed_program(server, *java, "Work", interval="1s") as process:
        for phase in (1, 2):
            work(process, phase)
            run(tool("jcmd"), process.target, "Compiler.perfmap")
            work(process, phase)
            wait_until(lambda n=phase: process.send_signal(signal.SIGUSR2) or named(n) > 20)
        finish(process, feed="\n")
    assert server.pyroscope.stacks().of_thread("java").under("int Work.inner2(int)")
