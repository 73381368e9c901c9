"""Symbols and DWARF that other threads read ahead of need give the names that one thread gives."""

import functools
import os
import re
from pathlib import Path

import pytest
from harness import need_hardware, new_folder, run, tool
from made_up import (
    ask_llvm,
    build_id,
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


def test_folded_functions_have_the_same_frames_whichever_address_comes_first():
    """The linker makes one function of three. Only a search of the whole unit finds `nested`."""
    Path("twins.c").write_text("""
        volatile long sink;
        static inline long mix(long x) { sink = x; return x * 31 + sink; }
        long plain(long n) { long s = 0; while (n--) { sink = n; s += n * 31 + sink; } return s; }
        long mixing(long n) { long s = 0; while (n--) s += mix(n); return s; }
        long again(long n) { long s = 0; while (n--) { sink = n; s += n * 31 + sink; } return s; }
        int main(int count) {
            __attribute__((noinline)) long nested(long y) { return mix(y + count); }
            return nested(1) + nested(2);
        }""")
    flags = ("-fno-ipa-icf", "-ffunction-sections", "-fuse-ld=gold", "-Wl,--icf=all")
    run(tool("gcc"), "-O2", "-g", *flags, "twins.c", "-o", "twins")
    program = Path("twins").absolute()
    bodies = functions(program)
    assert bodies["plain"] == bodies["mixing"] == bodies["again"]
    (nested,) = (body for name, body in bodies.items() if name.startswith("nested"))
    found = [
        chains(sample_at(program, order), *focus)
        for order in ([*bodies["plain"], *nested], [*nested, *bodies["plain"]])
        for focus in ((), ("--ignore", "absent"))  # A filter names each sample as it comes.
    ]
    assert found == found[:1] * 4
    assert any(chain[-1] == "mix" for at, chain in found[0].items() if at in nested)


def many_libraries(count):
    """Stripped libraries, each with a debug file and a sample in an inlined call."""
    Path("one.c").write_text(f"{HEADER} long work(long x) {{ return mix(x); }}")
    run(tool("gcc"), "-O2", "-g", "-shared", "-fPIC", "one.c", "-o", "one.so")
    run("objcopy", "--only-keep-debug", "one.so", "one.debug")
    body = functions("one.so")["work"]
    address = next(
        at for at, frames in zip(body, ask_llvm("one.so", body), strict=True) if frames[1:]
    )
    run("strip", "one.so")
    first = bytes.fromhex(build_id("one.so"))
    mapping, *rest = records_at(Path("/0000.so"), [address], 1, like="one.so")
    records = []
    for number in range(count):
        identity = first[:1] + number.to_bytes(2) + first[3:]
        debug = Path("root/usr/lib/debug/.build-id", first[:1].hex(), f"{identity[1:].hex()}.debug")
        debug.parent.mkdir(parents=True, exist_ok=True)
        for source, copy in (("one.so", Path(f"root/{number:04}.so")), ("one.debug", debug)):
            copy.write_bytes(Path(source).read_bytes().replace(first, identity))
        records += [mapping.replace(first, identity).replace(b"/0000", b"/%04d" % number), *rest]
    return recording_of(records)


@pytest.mark.parametrize("count, limit", [(60, "80:80"), (900, "1024:1024"), (200, "40:1024")])
def test_helpers_take_no_descriptors_that_names_need(count, limit):
    under = ("prlimit", f"--nofile={limit}")
    result = many_libraries(count).read("export", "--symfs", "root", under=under)
    assert sum(int(n) for n in re.findall(r";work\b.*;mix\b.* (\d+)", result.stdout)) == count
    assert not result.stderr


def test_a_debug_file_that_finds_no_descriptor_is_told_of():
    recording = many_libraries(1)
    results = [
        recording.read(
            "export", "--symfs", "root", under=("prlimit", f"--nofile={limit}"), status=None
        )
        for limit in range(6, 14)
    ]
    assert {
        (";mix" in r.stdout, "descriptors ran out" in r.stderr) for r in results if not r.returncode
    } == {
        (True, False),
        (False, True),
    }
