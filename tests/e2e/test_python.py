"""Python's frames, in programs whose profile is known and in real ones."""

import errno
import re
import shutil
from pathlib import Path

import pytest
from harness import (
    WORKLOADS,
    Stacks,
    fetched_tool,
    hear,
    need_root,
    need_x86,
    record,
    ringtap,
    run,
    start,
    until_it_has_run,
    workload,
)

pytestmark = pytest.mark.once

ANSWERS = WORKLOADS / "known_answers.py"
DEBIAN = "/usr/bin/python3"
VERSIONS = ["3.9", "3.10", "debian", "3.12", "3.13", "3.13t", "3.14", "3.14t"]
# Each of these keeps its frames in another way.
DESIGNS = ["3.10", "debian", "3.14"]
OURS = {*re.findall(r"def (\w+)", ANSWERS.read_text())}


def python(version):
    need_x86()
    return DEBIAN if version == "debian" else fetched_tool(f"python-{version}/bin/python3")


def our_frames(stacks):
    """The stacks that are not cut, with only the workload's functions, by their bare names."""
    result = Stacks()
    for stack, samples in stacks.where(lambda stack: stack[1] != "[cut]").items():
        names = (frame.partition(" [")[0].rpartition(".")[2] for frame in stack[1:])
        result[(stack[0], *(name for name in names if name in OURS))] += samples
    return result


def record_way(version, *arguments):
    return record("--", python(version), ANSWERS, *arguments)


def assert_shares(stacks):
    heavy, light = (stacks.under("repeat", name, "spin").total() for name in ("heavy", "light"))
    assert heavy + light > 4000
    assert heavy / (heavy + light) == pytest.approx(0.75, abs=0.05)


@pytest.mark.parametrize("version", VERSIONS)
def test_shares_of_brief_calls(version):
    assert_shares(our_frames(record_way(version, "shares").stacks()))


def test_shares_of_long_calls():
    assert_shares(our_frames(record_way("debian", "shares", 100000).stacks()))


@pytest.mark.parametrize("version", [*DESIGNS, "3.12"])
def test_no_function_is_under_a_caller_that_never_calls_it(version):
    everything = record_way(version, "pairs").stacks()
    stacks = our_frames(everything)
    assert min(stacks.under("a", "x").total(), stacks.under("b", "y").total()) > 300
    native = everything.where(
        lambda s: ("b" in s and "math_factorial" in s) or ("a" in s and "unicode_upper" in s)
    )
    wrong = stacks.under("a", "y") + stacks.under("b", "x") + native
    assert wrong.total() < 0.005 * stacks.total()


@pytest.mark.parametrize("version", ["debian", "3.13"])
def test_a_shared_helper_mixes_up_no_callers(version):
    stacks = record_way(version, "helpers").stacks()
    ours = our_frames(stacks)
    assert ours.under("by_way_of_a", "pass_on", "x").total() > 100
    wrong = stacks.where(
        lambda s: (
            ("by_way_of_a" in s and ("y" in s or "unicode_upper" in s))
            or ("by_way_of_b" in s and ("x" in s or "math_factorial" in s))
        )
    )
    assert wrong.total() < 0.005 * stacks.total()


def test_code_at_a_reused_address_gets_no_other_name():
    stacks = record_way("3.10", "reloads").stacks().where(lambda s: {"load_a", "load_b"} & set(s))
    wrong = stacks.where(lambda s: {"load_a", "y"} <= set(s) or {"load_b", "x"} <= set(s))
    assert wrong.total() < 0.02 * stacks.total()


@pytest.mark.parametrize("version", DESIGNS)
def test_classes_generators_and_coroutines(version):
    spinning = our_frames(record_way(version, "kinds").stacks()).under("spin")
    ways = [("__init__",), ("stock", "shelves"), ("order", "deliver"), ("größe",)]
    counts = [spinning.under("kinds", "repeat", "step", *way, "spin").total() for way in ways]
    assert min(counts) > 100
    assert sum(counts) > 0.97 * spinning.total()


@pytest.mark.parametrize("version", DESIGNS)
def test_deep_recursion(version):
    """At the usual rate, a sanitized recorder falls behind 3.10's thousands of native frames."""
    recording = record("-F", 500, "--", python(version), ANSWERS, "recursion")
    spinning = our_frames(recording.stacks()).under("spin")
    assert spinning.total() > 250
    assert {stack.count("descend") for stack in spinning} == {1001}


def best_count(version, way, *path):
    """Of a few recordings: a recorder that waits for a CPU can miss so short a program."""
    return max(our_frames(record_way(version, way).stacks()).under(*path).total() for _ in range(4))


@pytest.mark.parametrize("version", DESIGNS)
def test_a_script_that_works_for_50_ms(version):
    assert best_count(version, "brief", "brief", "repeat", "heavy", "spin") > 160


@pytest.mark.parametrize("version", DESIGNS)
def test_one_change_at_an_address_costs_no_stacks(version):
    assert best_count(version, "successor", "successor", "repeat") > 160


def test_many_threads():
    assert our_frames(record_way("debian", "threads").stacks()).under("light").total() > 2500


def test_forked_workers_in_a_mixed_tree():
    script = f"{python('debian')} {ANSWERS} forks; {python('3.10')} {ANSWERS} pairs"
    stacks = our_frames(record("--", "sh", "-c", script).stacks())
    for work in ("a", "b"):
        assert stacks.under("forks", "repeat", work).total() > 800
    assert stacks.under("pairs", "repeat", "a").total() > 300


def test_an_extension_that_calls_back():
    stacks = record_way("debian", "callbacks").stacks()
    called = stacks.under("größe", "spin").where(lambda stack: stack[1] != "[cut]")
    assert called.total() > 1000
    for stack in called:
        between = stack[stack.index("callbacks.<locals>.step") : stack.index("größe")]
        assert any("multiarray_umath" in frame or "PyUFunc" in frame for frame in between)


def test_waits_for_the_gil():
    stacks = record("--off-cpu", "--", python("debian"), ANSWERS, "rivals").stacks()
    waiting = stacks.under("[waiting for the GIL]")
    for work in ("heavy", "light"):
        assert waiting.under(work).total() > 20_000
    assert waiting.share("Thread.join") < 0.1


def test_attaching():
    with start(python("debian"), ANSWERS, "endless") as program:
        hear(program)
        recording = record("-p", program.pid, "--", *until_it_has_run(program.pid, 500))
    stacks = our_frames(recording.stacks())
    assert stacks.under("endless", "repeat", "heavy", "spin").total() > 0.9 * stacks.total() > 0


def test_an_ordinary_user_and_a_container():
    need_root()
    script = shutil.copy(ANSWERS, ".")
    ours = record("-F", 1000, "--", python("debian"), script, "pairs", user=True, output="a.data")
    container = ("unshare", "--pid", "--fork", "--mount-proc", python("debian"))
    for recording in (ours, record("--", *container, script, "pairs")):
        assert our_frames(recording.stacks()).under("pairs", "repeat", "a", "x").total() > 30


def test_top_shows_pythons_functions():
    table = ringtap("top", "-d100", "--", python("debian"), ANSWERS, "forks").stdout
    assert re.search(r"\[python\] +x\n", table)


def test_lines_and_names_outlast_the_program():
    shutil.copy(ANSWERS, "gone.py")
    recording = record("--", python("debian"), "gone.py", "forks")
    Path("gone.py").unlink()
    loop = ANSWERS.read_text().split("\n").index("def x():") + 2
    assert f"gone.py:{loop}" in recording.read("report", "--sort", "srcline").stdout
    assert re.search(r"\[python\] +x\n", recording.read("report").stdout)


def test_an_embedded_interpreter():
    need_x86()
    stacks = record("--", workload("embedder", "-lpython3.11")).stacks().under("script")
    assert stacks.share("main", "run_script") > 0.9


@pytest.mark.parametrize("version, hook", [("3.12", "perf"), ("3.13", "perf_jit")])
def test_pythons_own_hooks_give_no_frame_twice(version, hook):
    command = (python(version), "-X", hook, ANSWERS, "pairs")
    script = 'echo $$ >pid; exec "$@"'
    stacks = record("--", "sh", "-c", script, "sh", *command).stacks()
    pid = Path("pid").read_text().strip()
    for name in (f"perf-{pid}.map", f"jit-{pid}.dump"):
        Path("/tmp", name).unlink(missing_ok=True)
    assert our_frames(stacks).under("pairs", "repeat", "a", "x").total() > 300
    assert stacks.where(lambda s: "x" in s and any("py::" in frame for frame in s)).total() == 0


def test_django():
    stacks = record("--", python("debian"), WORKLOADS / "site_under_load.py", 1.5).stacks()
    serving = stacks.under("ask")
    assert serving.share("[cut]") < 0.25
    rendering = serving.under("ForNode.render").where(lambda stack: stack[1] != "[cut]")
    assert rendering.share("view", "Template.render", "Template._render") > 0.99


def test_the_report_begins_with_the_programs_own_functions():
    Path("job.py").write_text(
        "import json\ndef load():\n    for _ in range(300): json.loads(TEXT)\n"
        "TEXT = json.dumps([0.1234567] * 10000)\nload()\n"
    )
    report = record("--", python("debian"), "job.py").read("report").stdout
    assert re.search(r"Your function.*\n +[5-9]\d\.\d+% +load\n", report)


def test_an_installed_extension_is_not_the_programs_own():
    Path("site-packages").mkdir()
    Path("count.c").write_text("void count(void) { for (volatile int i = 0; i < 2e8; i++); }")
    run("gcc", "-g", "-shared", Path("count.c").absolute(), "-o", "site-packages/count.so")
    # The imports are a package's, so that `<module> [job.py]` has no time and no row.
    Path("job.py").write_text("def load(library): library.count()\n")
    Path("site-packages/launch.py").write_text(
        "import ctypes, job\njob.load(ctypes.CDLL('site-packages/count.so'))\n"
    )
    command = (python("3.10"), "site-packages/launch.py")
    report = record("--", *command, env={"PYTHONPATH": "."}).read("report").stdout
    own = re.search(r"Your function.*\n((?:.+\n)+)", report)[1]
    assert re.match(r" +[5-9]\d\.\d+% +load\n", own)
    assert "[" not in own


def test_no_runtimes_leaves_the_native_frames():
    stacks = record("--no-runtimes", "--", python("debian"), ANSWERS, "brief").stacks()
    assert "_PyEval_EvalFrameDefault" in stacks.functions()
    assert "heavy" not in stacks.functions()


def test_an_unknown_version_keeps_its_native_frames():
    need_x86()
    recording = record("--", workload("future_python", "-rdynamic"))
    assert "only native frames: Python 3.99 is newer" in recording.result.stderr
    assert recording.stacks().share("main", "_PyEval_EvalFrameDefault") > 0.9


def test_memory_that_may_not_be_read_gives_native_frames_and_the_cure():
    """The kernel refuses with EPERM, as it does under Yama."""
    under = (workload("forbid_perf", "-DFORBIDDEN=SYS_process_vm_readv"), errno.EPERM)
    recording = record("--", python("debian"), ANSWERS, "pairs", under=under)
    assert recording.result.stderr.count("its memory may not be read; record as root") == 1
    assert "_PyEval_EvalFrameDefault" in recording.stacks().functions()
    assert "pairs" not in recording.stacks().functions()


def test_the_layouts_are_those_of_the_headers():
    root = WORKLOADS.parent.parent
    programs = [python(version) for version in VERSIONS if not version.endswith("t")]
    written = (root / "src/runtime/python/python_layouts.h").read_text()
    assert run(root / "scripts/python_layouts.py", *programs).stdout.split() == written.split()
