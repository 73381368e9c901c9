"""Whole stacks in real libraries' hand-written assembly, and past frames with untouched pages."""

import os
from pathlib import Path

import pytest
from c_libraries import assert_few_are_cut
from harness import need_hardware, need_x86, record, tool, workload

LIBRARIES = ("-lopenblas", "-lgmp", "-lcrypto", "-lzstd")
# These choose the code for AVX2, which is the hardest to unwind.
CHOICES = {
    "OPENBLAS_CORETYPE": "Haswell",
    "OPENBLAS_NUM_THREADS": "1",
    "OPENSSL_ia32cap": ":~0x20000000",
}


def need_avx2():
    need_x86()
    need_hardware("avx2" in Path("/proc/cpuinfo").read_text().split(), "AVX2")


@pytest.mark.parametrize("way", ["matrices", "numbers", "hashes", "unpacking"])
def test_libraries(way):
    need_avx2()
    recording = record("--", workload("assembly", *LIBRARIES), way, env=CHOICES)
    stacks = recording.stacks()
    assert_few_are_cut(recording)
    in_main = stacks.where(lambda stack: stack[1] == "_start" and "main" in stack)
    assert in_main.share("main", way) > 0.97
    assert in_main.total() > 0.6 * stacks.total()


@pytest.mark.once
def test_x264():
    need_avx2()
    Path("in.yuv").write_bytes(bytes(byte & 0xE0 for byte in os.urandom(1 << 16)) * 60)
    flags = ("--threads", 1, "--input-res", "320x240", "--preset", "slow", "-o", "out.264")
    assert_few_are_cut(record("--", tool("x264"), *flags, "in.yuv"))


def test_a_large_frame_with_untouched_pages():
    stacks = record("--", workload("hollow")).stacks().under("work")
    whole = stacks.where(lambda stack: stack[1] != "[cut]")
    assert whole == whole.under("outer", "hollow", "work")
    for part in (whole.under("main"), whole - whole.under("main")):
        assert part.total() > 0.6 * stacks.total() / 2


def test_no_join_leaves_the_process_alone():
    stacks = record("--no-join", "--", workload("hollow")).stacks().under("work")
    assert stacks.share("[cut]") > 0.4
