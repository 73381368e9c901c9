"""What Go's runtime does on its own stacks stands under the goroutine that caused it."""

import go_programs
import pytest
from harness import need_x86, record

pytestmark = pytest.mark.once


@pytest.mark.parametrize("flags", ["", "-s -w"], ids=["plain", "stripped"])
@pytest.mark.parametrize("version", go_programs.VERSIONS)
def test_allocation(version, flags):
    need_x86()
    stacks = record("--", go_programs.build(version, flags), "much", "longer").stacks("--no-inline")
    go_programs.assert_allocation_is_under_its_goroutine(stacks, 0.98)
    assert stacks.share("[cut]") < 0.02


# Callers are read from the process, so a recorder that is kept waiting cuts some stacks.
@pytest.mark.parametrize("version", go_programs.VERSIONS)
def test_calls_of_c_and_back(version):
    need_x86()
    program = go_programs.build(version, cgo=True)
    # How many are whole depends on how promptly a busy machine lets the recorder read.
    go_programs.assert_c_is_under_its_goroutine(lambda: record("--", program), 0.25)


def test_the_return_from_a_signal_is_no_base():
    need_x86()
    stacks = record("--", go_programs.build("debian", name="signals")).stacks("--no-inline")
    returning = stacks.under("runtime.sigreturn", "entry_SYSCALL_64_after_hwframe")
    assert returning.total() > 20
    assert {stack[1] for stack in returning} <= {"runtime.goexit", "[cut]"}
