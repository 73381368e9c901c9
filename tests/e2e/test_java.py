"""Java's frames, with no flags for ringtap. tests/workloads/java/Known.java has the scenes."""

import functools
import re
from collections import Counter
from pathlib import Path

import pytest
from harness import (
    WORKLOADS,
    fetched_tool,
    hear,
    need_x86,
    new_folder,
    record,
    run,
    start,
    tool,
    until_it_has_run,
    workload,
)

pytestmark = pytest.mark.once
SOURCE = WORKLOADS / "java" / "Known.java"
# Each method stays a frame, so that what it calls is known at every instruction.
APART = ("-XX:CompileCommand=quiet", "-XX:CompileCommand=dontinline,com.example.Known::*")


@pytest.fixture(autouse=True)
def _on_x86():
    need_x86()


def jdk(program, version=17):
    if version == 17:
        return tool(program)
    return fetched_tool(f"openjdk-{version}/lib/jvm/bin/{program}")


@functools.cache
def classes():
    folder = new_folder()
    flags = ("-J-XX:TieredStopAtLevel=1", "-source", 11, "-target", 11)
    run(jdk("javac"), *flags, "-d", folder, *SOURCE.parent.glob("*.java"))
    return folder


def java(*scene, version=17, flags=()):
    return (jdk("java", version), *flags, "-cp", classes(), "com.example.Known", *scene)


def known(*names):
    return tuple(f"com.example.Known.{name}" for name in names)


def line_of(comment):
    lines = SOURCE.read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if line.endswith(f"// {comment}"))


def lines_of(recording):
    """Frames of Known's methods, by name and line."""
    script = recording.read("script", "-F", "+srcline").stdout
    found = re.findall(r"example\.Known\.(\w+).*\n +Known\.java:(\d+)", script)
    return Counter((name, int(line)) for name, line in found)


def whole_share(stacks):
    return stacks.where(lambda stack: "[cut]" not in stack).total() / stacks.total()


def assert_known_shares(stacks):
    """Within a point, and four standard deviations of that many samples."""
    heavy, light = (stacks.under(*known("shares", *pair)).total() for pair in ("ax", "by"))
    assert heavy + light > 300
    assert heavy / (heavy + light) == pytest.approx(0.75, abs=0.01 + 1.75 / (heavy + light) ** 0.5)
    assert not stacks.under(*known("a", "y")) and not stacks.under(*known("b", "x"))


@pytest.mark.parametrize(
    ("version", "mode"), [(11, "-Xint"), (25, "-Xint"), *((n, "-Xmixed") for n in (11, 17, 21, 25))]
)
def test_brief_calls_have_their_shares_files_and_lines(version, mode):
    steps = 1500 if mode == "-Xint" else 15000
    command = java("shares", 1000, steps, version=version, flags=(mode, *APART))
    recording = record("--", *command)
    stacks = recording.stacks()
    assert_known_shares(stacks)
    assert whole_share(stacks.under(*known("spin"))) > 0.99
    assert stacks.under(*known("main", "shares")).total() > 0.99 * stacks.under(*known("a")).total()
    lines = lines_of(recording)
    assert lines["spin", line_of("the loop")] > 0.9 * stacks.under(*known("spin")).total()
    assert lines["a", line_of("a calls x")] >= stacks.under(*known("a", "x")).total()


def inlined_stacks(*flags, version=17):
    """C2 soon compiles everything into `shares`."""
    flags += ("-XX:-TieredCompilation", "-Xbatch", "-XX:CompileCommand=quiet")
    flags += ("-XX:CompileCommand=compileonly,com.example.Known::*",)
    flags += ("-XX:CompileCommand=inline,com.example.Known::*",)
    flags += ("-XX:CompileThresholdScaling=0.005",)
    return record("--", *java("shares", 1000, 100000, version=version, flags=flags)).stacks()


@pytest.mark.parametrize("version", [11, 21, 25])
def test_inlined_loops_with_safepoints_have_their_shares(version):
    assert_known_shares(inlined_stacks("-XX:+UseG1GC", version=version))


def test_inlined_loops_without_safepoints_count_as_their_caller_unless_they_are_described():
    """This collector puts no safepoint into a counted loop."""
    stacks = inlined_stacks("-XX:+UseSerialGC").under(*known("shares"))
    assert stacks.where(lambda stack: stack[-1:] == known("shares")).total() > 0.6 * stacks.total()
    flags = ("-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints")
    assert_known_shares(inlined_stacks("-XX:+UseSerialGC", *flags))


def test_overloads_are_told_apart():
    recording = record("--", *java("overloads", 300, flags=APART))
    recording.read("export", "-o", "profile.pb.gz")
    text = run("zcat", "profile.pb.gz", text=False).stdout
    assert b"com/example/Known.java" in text
    assert b"com.example.Known.overload(int)" in text
    assert b"com.example.Known.overload(java.lang.String[], long)" in text


@pytest.mark.parametrize("version", [11, 25])
def test_native_frames_lie_between_javas(version):
    library = workload("java_native", "-shared", "-fPIC")
    stacks = record("--", *java("native", 600, library, version=version, flags=APART)).stacks()
    entry = (*known("main", "down"), "Java_com_example_Known_down")
    for leaf in ("native_work", *known("spin")):
        inside = stacks.under(leaf)
        assert inside.total() > 50
        assert inside.share(*entry) > 0.98
    assert stacks.under(*known("spin")).share("call_stub", *known("up", "spin")) > 0.98


@pytest.mark.parametrize("version", [17, 25])
def test_a_deoptimised_frame_keeps_its_name_and_line(version):
    flags = ("-Xbatch", "-XX:TieredStopAtLevel=1", *APART)
    recording = record("--", *java("deoptimise", 700, version=version, flags=flags))
    inside = recording.stacks().under(*known("spin"))
    assert inside.share(*known("main", "trusting", "surprising", "shares")) > 0.98
    assert lines_of(recording)["trusting", line_of("the surprise")] > 0.98 * inside.total()


@pytest.mark.parametrize("version", [17, 25])
def test_unloaded_classes_lend_their_names_to_no_others(version):
    stacks = record("--", *java("unload", 0, version=version, flags=("-Xbatch",))).stacks()
    right = set()
    for thread, *frames in stacks:
        for name in re.findall(r"example\.(Copy\d+)\.accept", ";".join(frames)):
            assert name == thread
            right.add(name)
    assert len(right) >= 23


@pytest.mark.parametrize("mode", ["-Xint", "-Xmixed"])
def test_a_deep_recursion_is_whole(mode):
    """Interpreted, it is deeper than a sample's window."""
    stacks = record("-F", 1000, "--", *java("deep", 1500, flags=(mode, *APART))).stacks()
    inside = stacks.under(*known("spin"))
    whole = inside.where(lambda stack: "[cut]" not in stack)
    assert whole.total() > 0.6 * inside.total()
    assert whole == whole.under(*known("main", *["descend"] * 1000, "shares"))


def test_interpreted_callers_beyond_the_window_are_not_mistaken():
    stacks = record("-F", 1000, "--", *java("turns", 700, flags=("-Xint",))).stacks()
    wrong = stacks.under(*known("left")).under(*known("y"))
    wrong += stacks.under(*known("right")).under(*known("x"))
    assert stacks.under(*known("dive", "x")).total() > 50
    assert wrong.total() < 0.02 * stacks.total()


def test_many_threads_of_a_child_are_whole():
    recording = record("--", "sh", "-c", '"$@"; true', "sh", *java("threads", 0, flags=APART))
    inside = recording.stacks().of_thread("worker").under(*known("spin"))
    assert inside.total() > 200
    assert inside.share(*known("a", "x", "spin")) > 0.98
    assert inside.share("java.lang.Thread.run") > 0.98


def test_a_running_jvm_is_read():
    with start(*java("wait", 100000, flags=APART)) as process:
        hear(process)
        recording = record("-p", process.pid, "--", *until_it_has_run(process.pid, 1000))
    assert_known_shares(recording.stacks())


def test_a_perf_map_adds_no_frame():
    flags = ("-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit", *APART)
    recording = record("--", *java("shares", 300, 15000, flags=flags))
    Path(f"/tmp/perf-{recording.read('script', '-F', 'pid').stdout.split()[0]}.map").unlink()
    inside = recording.stacks().under(*known("a", "x", "spin"))
    assert inside.share("call_stub", *known("main", "shares", "a", "x", "spin")) > 0.98


@pytest.mark.parametrize("version", [17, 25])
def test_javac_is_whole(version):
    recording = record("-F", 1000, "--", jdk("javac", version), "-d", ".", SOURCE)
    stacks = recording.stacks().of_thread("javac")
    assert whole_share(stacks) > 0.97
    inside = stacks.under("com.sun.tools.javac.main.JavaCompiler.compile")
    assert inside.total() > 100
    assert inside.share("call_stub", "com.sun.tools.javac.Main.main") > 0.97
