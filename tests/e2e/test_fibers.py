"""A fiber's stack is whole at its own base, whatever its maker has put there."""

import pytest
from harness import need_x86, record, workload

BASES = ["zero", "junk", "heap", "function", "label", "call", "boost"]


def record_fibers(base, *flags):
    need_x86()
    return record("--", workload("fibers", "-lboost_context", *flags), base).stacks()


def assert_whole(stacks, base):
    root = ("trampoline", "fiber_main") if base == "call" else ("fiber_main",)
    working = stacks.where(lambda stack: stack[-1] == "work")
    assert {stack[1:] for stack in working} == {(*root, "outer", "work")}
    assert stacks.share("[cut]") < 0.01
    for stack in stacks.where(lambda s: s[-1] in ("switch_stacks", "jump_fcontext")):
        assert stack[1:-1] in (root, ("[cut]",)) or stack[-3:-1] == ("main", "take_turn")


@pytest.mark.parametrize("base", BASES)
def test_a_fiber_is_whole(base):
    assert_whole(record_fibers(base), base)


def test_a_switch_with_wrong_tables_is_whole():
    assert_whole(record_fibers("junk", "-DTABLES"), "junk")
