"""Stacks of programs whose call trees are known: whole, rightly named, or marked as cut."""

import secrets
from pathlib import Path

import pytest
from harness import need_root, record, run, tool, workload

NO_EH_FRAME = ("-fno-asynchronous-unwind-tables", "-fno-unwind-tables")


def whole_share(recording):
    info = recording.info()
    return (info["stacks"]["whole"] + info["stacks"]["joined"]) / info["samples"]


def assert_deep_is_whole(recording, depth):
    """Every sample at the bottom of `deep` has exactly the callers that it had in the program."""
    stacks = recording.stacks()
    assert stacks.under("heavy").total() > 10
    for leaf in ("heavy", "light"):
        exact = stacks.under("main", *["descend"] * depth, leaf)
        assert exact.total() >= 0.98 * stacks.under(leaf).total()
        assert {stack[1] for stack in exact} <= {"_start"}


@pytest.mark.parametrize("user", [False, True], ids=["ourselves", "ordinary"])
def test_time_is_shared_out_as_the_program_spent_it(user):
    recording = record("--", workload("deep"), 20, 64, 400, user=user)
    stacks = recording.stacks()
    assert stacks.share("main") > 0.99
    assert stacks.share("heavy") / stacks.share("light") == pytest.approx(3, rel=0.15)
    assert_deep_is_whole(recording, 20)


@pytest.mark.threads
@pytest.mark.parametrize("user", [False, True], ids=["ourselves", "ordinary"])
def test_forty_frames_of_a_kilobyte_are_whole(user):
    recording = record("--", workload("deep"), 40, 1024, 20, user=user)
    assert_deep_is_whole(recording, 40)
    assert whole_share(recording) > 0.95


def test_a_stack_that_outgrows_the_window_is_marked_as_cut():
    recording = record("--call-graph", "dwarf,2048", "--", workload("deep"), 40, 1024, 20)
    stacks = recording.stacks()
    cut = stacks.where(lambda stack: stack[1] == "[cut]")
    assert cut.total() == recording.info()["stacks"]["cut"] > 0
    assert {stack[1] for stack in stacks.under("descend")} <= {"[cut]", "_start"}
    whole_at_the_bottom = stacks.under("main", *["descend"] * 40, "heavy")
    assert stacks.under("heavy") == cut.under("descend", "heavy") + whole_at_the_bottom


def test_code_with_only_debug_frame_is_unwound():
    program = workload("deep", *NO_EH_FRAME)
    assert ".debug_frame" in run("readelf", "--sections", program).stdout
    assert_deep_is_whole(record("--", program, 10, 64, 20), 10)


def test_code_with_only_frame_pointers_is_unwound():
    # With optimisation, gcc gives a leaf function no frame whatever the flags say.
    program = workload("deep", *NO_EH_FRAME, "-g0", "-O0", "-fno-omit-frame-pointer")
    assert ".debug_frame" not in run("readelf", "--sections", program).stdout
    assert_deep_is_whole(record("--", program, 10, 64, 10), 10)


def test_code_without_tables_that_never_returns_is_unwound_from_its_start():
    program = workload("last_call", *NO_EH_FRAME, "-g0")
    stacks = record("--", program, status=None).stacks().under("never_returns")
    assert stacks == stacks.under("main", "ends_in_call", "never_returns")
    assert {stack[1] for stack in stacks} == {"_start"}


def test_a_function_that_ends_in_a_call_keeps_its_name():
    packed = ("-fno-toplevel-reorder", "-fno-reorder-functions", "-falign-functions=1")
    stacks = record("--", workload("last_call", *packed)).stacks()
    assert stacks.share("main", "ends_in_call", "never_returns") > 0.8
    assert "bystander" not in stacks.functions()


def test_kernel_frames_lie_on_top_of_the_user_stack():
    need_root()
    stacks = record("--", workload("outside")).stacks()
    in_call = stacks.where(lambda stack: any("do_syscall_64" in frame for frame in stack))
    assert in_call.share("main", "ask_kernel", "syscall") > 0.5
    for stack in in_call.under("ask_kernel", "syscall"):
        assert stack[1] == "_start"
        assert "do_syscall_64" in ";".join(stack[stack.index("syscall") :])


def test_the_vdso_has_names_and_callers():
    stacks = record("--", workload("outside")).stacks()
    in_vdso = stacks.where(lambda stack: stack[-1] in ("time", "__vdso_time"))
    assert in_vdso.total() > 5
    assert in_vdso.share("main", "ask_vdso") == 1


def test_names_are_demangled():
    stacks = record("--", workload("mangled")).stacks()
    [name] = [function for function in stacks.functions() if "Grid" in function]
    assert name.startswith("geometry::Grid<int>::fill")
    assert stacks.share("main", name) > 0.5


@pytest.mark.parametrize("user", [False, True], ids=["ourselves", "ordinary"])
def test_the_compiler_is_mostly_whole(user):
    Path("small.cpp").write_text("#include <map>\nint f(std::map<int, int> m) { return m[1]; }\n")
    recording = record("--", tool("g++"), "-O2", "-c", "small.cpp", user=user)
    assert recording.stacks().of_thread("cc1plus").share("main") > 0.9
    assert whole_share(recording) > 0.9


@pytest.mark.parametrize("user", [False, True], ids=["ourselves", "ordinary"])
def test_python_is_mostly_whole(user):
    program = "import json\nfor n in range(30000): json.loads(json.dumps({'n': [n]}))"
    recording = record("--no-runtimes", "--", "/usr/bin/python3", "-c", program, user=user)
    assert recording.stacks().share("_PyEval_EvalFrameDefault") > 0.8
    assert whole_share(recording) > 0.95


def test_what_is_on_the_stack_never_reaches_the_file():
    secret = secrets.token_hex(8)
    recording = record("--", workload("secret"), feed=secret, env={"PASSWORD": secret})
    assert recording.stacks().under("main", "keep")
    contents = recording.path.read_bytes()
    assert secret[:8].encode() not in contents
    assert secret[8:].encode() not in contents
