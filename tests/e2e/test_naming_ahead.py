"""Symbols and DWARF that other threads read ahead of need give the names that one thread gives."""

import functools
import os
from pathlib import Path

import pytest
from harness import need_hardware, new_folder, run, tool
from made_up import (
    ask_llvm,
    chains,
    functions,
    recording_of,
    records_at,
    sample_at,
    with_padded_dwarf,
)

pytestmark = [pytest.mark.once, pytest.mark.threads]

UNITS = 24
HEADER = """
    extern volatile long sink;
    static inline long mix(long x) { sink = x; return x * 31 + sink; }
    static inline long fold(long x) { for (int i = 0; i < sink; i++) x += mix(x); return x; }
"""
UNIT = """
    #include "shared.h"
    __attribute__((noinline)) static long step(long x) {{ return fold(x) + mix({0}); }}
    long work{0}(long x) {{
    #ifndef __clang__
        __attribute__((noinline)) long nested(long y) {{ return fold(x + y) + {0}; }}
        x = nested(1) + nested(2);
    #endif
        return step(x) + step(fold(x));
    }}
"""


@functools.cache
def program_of_units(*flags):
    """Every sixth unit is clang's, and so is missing from .debug_aranges."""
    folder = new_folder()
    (folder / "shared.h").write_text(HEADER)
    (folder / "main.c").write_text("volatile long sink; int main(void) {}")
    for number in range(UNITS):
        (folder / f"u{number}.c").write_text(UNIT.format(number))
    for compiler in ("clang", "gcc"):
        sources = [f"u{n}.c" for n in range(UNITS) if (n % 6 == 0) == (compiler == "clang")]
        run(tool(compiler), "-O2", "-g", *flags, "-c", *sources, cwd=folder)
    run("gcc", "main.c", *sorted(folder.glob("*.o")), "-o", "units", cwd=folder)
    return folder / "units"


def own_addresses(program):
    bodies = functions(program).items()
    return [
        at for name, body in bodies if name.startswith(("work", "step", "nested")) for at in body
    ]


def on_one_cpu():
    cpus = os.sched_getaffinity(0)
    need_hardware(len(cpus) > 1, "two CPUs")
    return ("taskset", "-c", min(cpus))


@pytest.mark.parametrize("flags", ["-gdwarf-5", "-gdwarf-4", "-gsplit-dwarf", "large"])
def test_frames_lines_and_namesakes_are_those_of_one_thread(flags):
    plain = program_of_units("-gdwarf-5")
    addresses = own_addresses(plain)
    depths = dict(zip(addresses, map(len, ask_llvm(plain, addresses)), strict=True))
    assert list(depths.values()).count(3) > 300
    program = with_padded_dwarf(plain, 17 << 20) if flags == "large" else program_of_units(flags)
    recording = sample_at(program, addresses)
    assert {address: len(chain) for address, chain in chains(recording).items()} == depths
    for command in (["export"], ["report", "-t,", "-s", "sym,srcline", "--percent-limit", 0]):
        assert (
            recording.read(*command).stdout == recording.read(*command, under=on_one_cpu()).stdout
        )


def test_a_copy_with_names_counts_though_it_is_mapped_late():
    program, bare = program_of_units("-gdwarf-5"), Path("bare").absolute()
    run("strip", program, "-o", bare)
    addresses = own_addresses(program)
    expected = chains(sample_at(program, addresses))
    assert len(addresses) > 2000
    late = recording_of([*records_at(bare, addresses, 1), *records_at(program, [], 2)])
    assert chains(late) == expected
