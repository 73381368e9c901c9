"""A stack that cannot be followed is cut, however much its end looks like a base."""

import pytest
from harness import need_x86, record, workload


def record_way(way, *flags):
    need_x86()
    return record("--", workload("misleading", *flags), way)


def test_a_large_frame_without_tables_is_no_base():
    stacks = record_way("interpreter", "-fno-asynchronous-unwind-tables", "-g0").stacks()
    working = stacks.under("work")
    assert working.total() > 300
    for stack in working:
        assert stack[1] == "[cut]" or stack[4:7] == ("main", "outer", "interpret")


@pytest.mark.parametrize("way", ["zero", "number"])
def test_what_wrong_tables_meet_is_no_base(way):
    working = record_way(way).stacks().under("work")
    assert working.share("main", "outer", "push_and_call", "work") > 0.99


def test_replaced_code_loses_no_caller():
    working = record_way("replaced").stacks().under("work")
    wrong = working.where(lambda stack: stack[1] != "[cut]" and "run_small" not in stack)
    assert working.total() > 1000
    assert wrong.total() < 0.02 * working.total()


def test_a_page_that_nobody_serves_does_not_hold_up_the_recorder():
    assert record_way("unserved").stacks().under("work").total() > 3000
