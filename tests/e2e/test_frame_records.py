"""A whole stack lacks no frame, also where a frame pointer belongs to an outer function."""

from pathlib import Path

import pytest
from harness import need_x86, record, run, tool, workload

FRAME_POINTERS = ("-fno-omit-frame-pointer",)
MODES = pytest.mark.parametrize("mode", ["dwarf", "fp"])


def uncut(stacks):
    return stacks.where(lambda stack: stack[1] != "[cut]")


def record_generated(kind, *flags):
    need_x86()
    recording = record(*flags, "--", workload("generated", *FRAME_POINTERS), kind)
    stacks = recording.stacks().under("leaf")
    Path(recording.result.stdout.strip()).unlink()
    assert stacks.total() > 100
    return stacks


@MODES
@pytest.mark.parametrize("kind", ["record", "saves", "bare", "jumps", "told"])
def test_generated_code_without_a_frame_keeps_its_callers(kind, mode):
    stacks = record_generated(kind, "--call-graph", mode)
    assert uncut(stacks) == stacks.under("main", "outer", "middle", "leaf")
    # Once one function has shown that it has no record, a chain proves nothing of the others.
    assert uncut(stacks).total() > 0.9 * stacks.total() or (kind, mode) == ("saves", "fp")


@MODES
def test_generated_code_that_hides_its_frame_is_cut(mode):
    assert not uncut(record_generated("opaque", "--call-graph", mode))


def test_a_jitdump_unwinds_code_that_can_no_longer_be_read():
    stacks = record_generated("told", "--no-unwind")
    assert stacks == stacks.under("outer", "middle", "leaf")


def test_generated_code_that_can_no_longer_be_read_is_cut():
    assert not uncut(record_generated("saves", "--no-unwind"))


@pytest.mark.parametrize("depth", [1, 30])
def test_a_chain_of_frame_pointers_has_the_caller_of_a_leaf_without_a_frame(depth):
    program = workload("deep", *FRAME_POINTERS)
    stacks = record("--call-graph", "fp", "--", program, depth, 64, 20).stacks().under("heavy")
    assert stacks == uncut(stacks).under("main", *["descend"] * depth, "heavy")
    assert len({stack[1] for stack in stacks}) == 1


@pytest.mark.once
@pytest.mark.parametrize("sign", ["+", "-"], ids=["with-frame-pointers", "as-it-comes"])
def test_no_whole_java_stack_skips_a_method(sign):
    Path("Chain.java").write_text("""
        public class Chain {
          static volatile long sink;
          static long leaf(long v) { for (int i = 0; i < 20000; i++) v = v * v + i; return v; }
          static long middle(long v) { return leaf(v) + 1; }
          static long outer(long v) { return middle(v) + 1; }
          public static void main(String[] a) {
            System.out.println(ProcessHandle.current().pid());
            for (int i = 0; i < 20000; i++) sink = outer(sink);
          }
        }""")
    run(tool("javac"), "Chain.java")
    flags = (
        *("-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit"),
        *(f"-XX:{sign}PreserveFramePointer", "-XX:CompileCommand=quiet"),
        "-XX:CompileCommand=dontinline,Chain::*",
    )
    recording = record("--no-runtimes", "--", tool("java"), *flags, "Chain")
    Path(f"/tmp/perf-{recording.result.stdout.strip()}.map").unlink()
    in_leaf = recording.stacks().under("long Chain.leaf(long)")
    assert uncut(in_leaf).total() > 0.7 * in_leaf.total()
    for stack in uncut(in_leaf):
        leaf = stack.index("long Chain.leaf(long)")
        assert stack[leaf - 4].startswith("StubRoutines"), stack
        for name, method in zip(stack[leaf - 3 : leaf], ("main", "outer", "middle"), strict=True):
            assert name == "Interpreter" or f"Chain.{method}(" in name, stack
