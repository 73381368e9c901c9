"""Stacks that are hard to walk, with known answers. test_walks.c checks single instructions."""

import pytest
from harness import WORKLOADS, need_x86, record, run, tool, workload

NO_TABLES = ("-fno-asynchronous-unwind-tables", "-fno-unwind-tables", "-g0")


def detour(way, *arguments, flags=(), **options):
    return record("--", workload("detours", "-fno-builtin", *flags), way, *arguments, **options)


def working(stacks, leaf="work"):
    """The samples in the function itself. In the kernel, a page fault may cut a stack."""
    found = stacks.where(lambda stack: stack[-1] == leaf)
    assert found.total() > 10
    return found


def assert_whole(stacks, *calls):
    assert stacks == stacks.under(*calls)
    assert {stack[1] for stack in stacks} == {"_start"}


def library(name, size, *flags):
    return workload(
        "detour_library", "-shared", "-fPIC", f"-DNAME={name}", f"-DSIZE={size}", *flags
    )


def test_three_hundred_frames_have_no_invented_caller():
    stacks = record("--", workload("deep"), 300, 512, 20).stacks()
    for stack in working(stacks, "heavy"):
        if stack[1] == "[cut]":
            assert set(stack[2:-1]) == {"descend"}
        else:
            assert stack[-302:] == ("main", *["descend"] * 300, "heavy")


def test_a_frame_larger_than_the_window_has_no_invented_caller():
    for stack in working(detour("huge_frame").stacks()):
        assert stack[-3:] == ("[cut]", "huge_frame", "work") or (
            stack[-4:] == ("main", "outer", "huge_frame", "work")
        )


def test_the_vdso_has_its_callers():
    stacks = detour("clocks").stacks().under("clocks")
    assert stacks.where(lambda stack: "vdso" in stack[-1] or len(stack) > stack.index("clocks") + 2)
    assert_whole(stacks, "main", "outer", "clocks")


@pytest.mark.parametrize("linker", ["bfd", "lld", "mold"])
def test_a_stub_has_its_name_and_its_callers(linker):
    flags = (f"-fuse-ld={linker}", "-fno-pie", "-no-pie", "-Wl,-z,lazy")
    stacks = working(detour("stub_loop", flags=flags).stacks(), "labs@plt")
    assert_whole(stacks, "main", "outer", "stub_loop", "labs@plt")


def test_lazy_binding_has_its_callers():
    # The loader then looks the symbol up at every call.
    program = workload("detours", "-fno-builtin", "-Wl,-z,lazy")
    stacks = record("--", "env", "LD_BIND_NOT=1", program, "stubs").stacks()
    binding = stacks.under("_dl_fixup").where(lambda stack: "[cut]" not in stack)
    assert binding.total() > 0.9 * stacks.under("_dl_fixup").total() > 10
    for stack in binding:
        assert stack[stack.index("_dl_fixup") - 1].startswith("_dl_runtime_resolve")
    assert binding.share("main", "outer", "stubs") > 0.9


@pytest.mark.parametrize("way", ["plain_signal", "nested_signal"])
def test_a_signal_handler_is_whole(way):
    stacks = working(detour(way).stacks())
    assert_whole(stacks, "main", "outer", way)
    assert_whole(stacks, "handler", "work")
    assert {"first_handler" in stack for stack in stacks} == {way == "nested_signal"}


def test_a_handler_on_an_alternate_stack_is_marked_as_cut():
    stacks = working(detour("alternate_stack").stacks())
    assert {(stack[1], *stack[-2:]) for stack in stacks} == {("[cut]", "handler", "work")}


def test_a_coroutine_is_whole_at_its_own_base():
    need_x86()
    [stack] = working(detour("coroutine").stacks())
    assert stack[1:] == ("in_coroutine", "work")


def test_a_realigned_stack_is_whole():
    assert_whole(working(detour("realigned").stacks()), "main", "outer", "realigned", "work")


def test_a_jit_frame_lies_between_native_ones():
    need_x86()
    [stack] = working(detour("jit").stacks())
    assert stack[1] == "_start"
    assert stack[-5:-2] == ("main", "outer", "jit")
    assert stack[-2].startswith("[jit]")


def test_code_without_tables_hides_no_caller():
    need_x86()
    bare = library("bare", 200, *NO_TABLES)
    stacks = working(detour("libraries", bare, flags=("-fno-omit-frame-pointer",)).stacks())
    assert_whole(stacks, "main", "outer", "libraries", "enter", "bare", "work")


def test_a_library_that_takes_the_place_of_another_has_its_own_rules():
    # The two differ in the size of a frame, and in no address.
    first, second = library("first", 200), library("second", 3000)
    recording = detour("libraries", first, second, first)
    assert len(set(recording.result.stdout.split())) == 1
    stacks = working(recording.stacks())
    assert_whole(stacks, "main", "outer", "libraries", "enter")
    assert {stack[-3:-1] for stack in stacks} == {("enter", "first"), ("enter", "second")}
    assert stacks.share("second") == pytest.approx(1 / 3, abs=0.15)


@pytest.mark.parametrize("kind", ["-pie", "-no-pie", "-static"])
@pytest.mark.parametrize("linker", ["bfd", "gold", "lld", "mold"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_every_toolchain_gives_the_same_stack(compiler, linker, kind):
    program = workload("linked", f"-fuse-ld={linker}", kind, compiler=compiler)
    stacks = working(record("--", program).stacks(), "inner")
    assert_whole(stacks, "main", "outer", "middle", "inner")


def test_both_sides_of_clone_are_whole():
    need_x86()
    recording = record("--", workload("churn"), "threads", 1500)
    assert recording.info()["stacks"]["cut_causes"]["no_rule"] == 0
    stacks = recording.stacks()
    assert stacks.under("main", "start_thread")
    creating = stacks.where(lambda s: "[cut]" not in s and any("kernel_clone" in f for f in s))
    assert creating == creating.under("main", "start_thread")


@pytest.mark.parametrize("flags", ["", "-s -w"], ids=["plain", "stripped"])
def test_goroutines_and_the_scheduler_are_whole(flags):
    need_x86()
    run(tool("go"), "build", f"-ldflags={flags}", "-o", "program", WORKLOADS / "goroutines.go")
    stacks = record("--", "./program").stacks()
    for stack in working(stacks, "main.leaf"):
        assert stack[1].startswith("runtime.goexit")
        assert stack[-3:] == ("main.outer", "main.middle", "main.leaf")
    assert {stack[1] for stack in stacks.under("runtime.gosched_m")} == {"runtime.mcall"}


def test_calls_from_javascript_into_the_runtime_are_whole():
    need_x86()
    script = "for (let i = 0; i < 1000000; i++) JSON.parse(`[${i}]`)"
    stacks = record("--", tool("node"), "-e", script).stacks()
    parsing = stacks.where(lambda stack: any("JsonParse" in frame for frame in stack))
    assert parsing.where(lambda stack: stack[1] == "_start").total() > 0.97 * parsing.total() > 0
