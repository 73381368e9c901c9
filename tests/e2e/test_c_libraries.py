"""Whole stacks on musl, which has no unwind tables, and in 32-bit programs."""

from collections import Counter
from pathlib import Path

import pytest
from c_libraries import assert_everyday_is_whole, assert_few_are_cut
from harness import need_x86, record, run, workload

NO_TABLES = ("-fno-asynchronous-unwind-tables", "-g0")
# Debian cannot install gcc-multilib beside a cross compiler. All that it adds are these headers.
NARROW = ("-m32", "-idirafter", "/usr/include/x86_64-linux-gnu")


@pytest.mark.parametrize("tables", [(), NO_TABLES], ids=["with-tables", "without"])
@pytest.mark.parametrize("linking", ["-static", "-pie"])
def test_musl(linking, tables):
    program = workload("everyday", linking, *tables, compiler="musl-gcc")
    assert_everyday_is_whole(record("--", program), "_start", *["__clone"] * (linking == "-static"))


def test_musl_without_tables_or_symbols():
    program = workload("everyday", "-static", *NO_TABLES, compiler="musl-gcc")
    run("strip", "-o", "everyday", program)
    recording = record("--", Path("everyday").absolute())
    assert_few_are_cut(recording)
    # Samples in exec and exit have only the kernel's frames.
    stacks = recording.stacks().where(lambda s: not s[1].startswith(("[cut]", "entry_SYSCALL")))
    roots = Counter(stack[1] for stack in stacks.elements())
    assert sum(count for _, count in roots.most_common(2)) > 0.99 * roots.total()


@pytest.mark.parametrize(
    "flags",
    [(), ("-fno-omit-frame-pointer",), ("-static",), (*NO_TABLES, "-fno-omit-frame-pointer")],
    ids=["tables", "frame-pointers", "static", "no-tables"],
)
def test_32_bit_programs(flags):
    need_x86()
    assert_everyday_is_whole(record("--", workload("everyday", *NARROW, *flags)))


@pytest.mark.parametrize("mode", ["dwarf", "fp"])
def test_32_bit_frame_pointers_without_tables(mode):
    need_x86()
    program = workload("deep", *NARROW, "-fno-omit-frame-pointer", *NO_TABLES)
    stacks = record("--call-graph", mode, "--", program, 10, 64, 20).stacks().under("heavy")
    assert stacks.under("main", *["descend"] * 10, "heavy").total() > 0.95 * stacks.total() > 0
