"""Inlined frames, source lines and demangling, against known answers and llvm-symbolizer."""

import functools
import os
import random
import re
from pathlib import Path

import pytest
from harness import WORKLOADS, binary, bytes_read, new_folder, record, run, tool, workload
from made_up import ask_llvm, chains, functions, sample_at, text_section, with_padded_dwarf

pytestmark = pytest.mark.once

CHAIN = ("shop::open", "shop::(anonymous namespace)::Clerk::serve", "shop::Till<int>::count")


@functools.cache
def rust_program(*flags):
    program = new_folder() / "words"
    # rustup finds its compilers through the real home.
    home = {"HOME": os.environ.get("HOME", "/")}
    run(tool("rustc"), "-O", "-g", *flags, WORKLOADS / "words.rs", "-o", program, env=home)
    return program


PROGRAMS = {
    "g++": lambda: workload("words"),
    "clang++": lambda: workload("words", "-std=c++17", compiler="clang++"),
    "rustc": rust_program,
}


def some_addresses(program):
    code = sorted({address for body in functions(program).values() for address in body})
    text, _ = text_section(program)
    return random.Random(1).sample([address for address in code if address in text], 4000)


def demangled(symbols):
    names = run("c++filt", "--no-params", "--no-verbose", feed="\n".join(symbols)).stdout
    return dict(zip(symbols, names.replace(";", ":").split("\n"), strict=True))


def bare_chains(recording, *flags):
    """As chains(), but without what tells namesakes apart: `script` shows each name as it is."""
    samples = recording.read("script", "-F", "comm,ip,sym", *flags).stdout.strip().split("\n\n")
    return {
        int(address, 16): tuple(
            frame.split(maxsplit=1)[1].removesuffix(" (inlined)").replace(";", ":")
            for frame in reversed(frames)
        )
        for address, *frames in (sample.split("\n") for sample in samples)
    }


def test_inlined_functions_are_frames_unless_turned_off():
    recording = record("--", workload("inlined"), 60)
    assert recording.stacks().share("main", "work", *CHAIN) > 0.7
    assert recording.stacks("--no-inline", "--inline") == recording.stacks()
    plain = recording.stacks("--no-inline")
    assert plain.share("main", "work") > 0.7
    assert not plain.functions() & set(CHAIN)


@pytest.mark.parametrize("compiler", PROGRAMS)
def test_chains_agree_with_llvm(compiler):
    program = PROGRAMS[compiler]()
    addresses = some_addresses(program)
    ours = bare_chains(sample_at(program, addresses))
    theirs = [
        [frame["FunctionName"] for frame in frames[1:]]
        for frames in ask_llvm(program, addresses, "--no-demangle")
    ]
    names = demangled(sorted({symbol for symbols in theirs for symbol in symbols}))
    assert sum(len(symbols) > 2 for symbols in theirs) > 500
    for address, symbols in zip(addresses, theirs, strict=True):
        assert len(ours[address]) == 1 + len(symbols), hex(address)
        for name, symbol in zip(ours[address][1:], symbols, strict=True):
            if symbol.startswith(("_Z", "_R")):
                assert name == names[symbol], hex(address)
            else:  # llvm-symbolizer does not qualify these.
                assert f"::{name}".endswith(f"::{names[symbol]}"), hex(address)


def source_lines(recording, *flags):
    """FILE:LINE for the frames of each sample, outermost first. None where there is no line."""
    text = recording.read("script", "-F", "comm,ip,sym,srcline", *flags).stdout
    places = [re.findall(r"(?m)^  (\S+)(?: \(inlined\))?$", s) for s in text.split("\n\n")[:-1]]
    return [[p if re.search(r":[1-9]\d*$", p) else None for p in reversed(s)] for s in places]


@pytest.mark.parametrize(
    "build",
    [
        rust_program,
        lambda: workload("words", "-flto"),  # Its entries refer to those of another unit.
        lambda: workload("words", "-gdwarf-4", "-fdebug-types-section"),
    ],
    ids=["rustc", "lto", "types"],
)
def test_a_large_section_gives_the_same_from_the_units_with_samples(build):
    program, size = build(), 32 << 20
    addresses = some_addresses(program)
    small = sample_at(program, addresses)
    expected = bare_chains(small), source_lines(small)
    assert sum(len(chain) > 2 for chain in expected[0].values()) > 500
    large = sample_at(with_padded_dwarf(program, size), addresses)
    assert (bare_chains(large), source_lines(large)) == expected
    assert bytes_read("report", "-i", large.path) < size / 2


@pytest.mark.parametrize("change", ["touch padded", "printf x >>padded"])
def test_a_large_section_of_a_file_that_changes_gives_no_wrong_line(change):
    """The pipe holds the reader up, before it has come to the later units."""
    program = rust_program()
    recording = sample_at(with_padded_dwarf(program, 17 << 20), sorted(some_addresses(program)))
    command = (binary(), "script", "-i", recording.path, "-F", "comm,ip,sym,srcline")
    expected = run(*command).stdout.split("\n\n")
    result = run(
        "sh", "-c", f'"$@" | {{ dd bs=1 count=1 status=none; {change}; cat; }}', "sh", *command
    )
    differing = set(result.stdout.split("\n\n")) - set(expected)
    assert bool(differing) == ("changed while" in result.stderr) == ("printf" in change)
    assert not [sample for sample in differing if ".rs:" in sample]


@pytest.mark.parametrize("compiler", PROGRAMS)
def test_lines_agree_with_llvm(compiler):
    program = PROGRAMS[compiler]()
    addresses = some_addresses(program)
    recording = sample_at(program, addresses)
    theirs = [
        [f"{Path(f['FileName']).name}:{f['Line']}" if f["Line"] else None for f in frames]
        for frames in ask_llvm(program, addresses)
    ]
    assert sum(all(lines) for lines in theirs) > 2000
    assert source_lines(recording) == theirs
    assert source_lines(recording, "--no-inline") == [lines[-1:] for lines in theirs]


def test_the_outermost_frame_is_named_as_without_dwarf():
    program = workload("words")
    recording = sample_at(program, some_addresses(program))
    outermost = {address: chain[:1] for address, chain in bare_chains(recording).items()}
    assert outermost == bare_chains(recording, "--no-inline")


def test_a_unit_that_the_address_table_omits_is_found():
    program = Path("program").absolute()
    run("objcopy", "--remove-section=.debug_aranges", workload("inlined"), program)
    found = chains(sample_at(program, functions(program)["_ZL4workd"]))
    assert ("work", *CHAIN) in found.values()


def debug_sections(program):
    """The offsets in the file of each section of DWARF."""
    rows = re.findall(r"(\.debug_\w+) +\w+ +\w+ (\w+) (\w+)", run("readelf", "-SW", program).stdout)
    return {name: range(int(at, 16), int(at, 16) + int(size, 16)) for name, at, size in rows}


def test_damaged_dwarf_leaves_the_functions_named():
    # With no path of this run in the DWARF, the damage hits the same bytes everywhere.
    maps = (f"-fdebug-prefix-map={WORKLOADS}=/source", f"-fdebug-prefix-map={Path.cwd()}=/build")
    good = workload("inlined", *maps)
    sections = list(debug_sections(good).values())
    program, chance = Path("program").absolute(), random.Random(1)
    program.write_bytes(good.read_bytes())
    recording = sample_at(program, functions(program)["_ZL4workd"])
    unended = [{section[-1]: ord("x")} for section in sections]
    scattered = [
        {chance.choice(section): chance.randrange(256) for _ in range(8)}
        for section in chance.choices(sections, k=25)
    ]
    for damage in unended + scattered:
        contents = bytearray(good.read_bytes())
        for offset, byte in damage.items():
            contents[offset] = byte
        program.write_bytes(contents)
        samples = recording.read("script", "-F", "comm,ip,sym,srcline").stdout.split("\n\n")[:-1]
        assert {re.findall(r"(?m)^\t *\w+ (.*)", sample)[-1] for sample in samples} == {"work"}


def test_rust_names_in_both_schemes_and_a_name_nested_too_deep():
    deep = "_Z1fI" + "1AI" * 5000 + "i" + "E" * 5001 + "vv"
    expected = {
        "_ZN5words5tally7letters17h0123456789abcdefE": "words::tally::letters",
        "_RNvNtCs1234_5words5tally7letters": "words::tally::letters",
        deep: deep,
    }
    for symbol, name in expected.items():
        program = Path("program").absolute()
        run("objcopy", f"--redefine-sym=spin={symbol}", workload("spin"), program)
        assert record("--", program, 30).stacks().share("main", name) > 0.5


def test_many_runs_of_a_program_read_it_no_more_than_one():
    program = workload("words")
    addresses = some_addresses(program)[:20]

    def bytes_read(processes):
        recording = sample_at(program, addresses, processes)
        assert recording.stacks().total() == processes * len(addresses)
        # A shell's counts include those of the children that it has waited for.
        counted = ("sh", "-c", '"$@" >/dev/null; cat /proc/$$/io', "sh")
        counts = recording.read("export", "-f", "folded", under=counted).stdout
        return int(re.search(r"rchar: (\d+)", counts)[1]) - recording.path.stat().st_size

    assert bytes_read(500) < bytes_read(1) + program.stat().st_size / 2
