"""A damaged recording gives what is sound and a warning with the offset, or a clear error."""

import functools
import gzip
import json
import os
import random
import re
import struct
from pathlib import Path

import piped
import pytest
from harness import new_folder, record, ringtap, run, tool, workload
from perf_data import SAMPLE, PerfData
from synthetic import padded
from test_dialects import mutated
from test_script import FIELDS, FORMAT, LISTED, trace

COMMANDS = [
    ("report", "--no-inline", "-g"),
    ("script", "--no-inline", "--header", "--show-task-events", "--show-mmap-events"),
    ("export", "--no-inline", "-f", "folded"),
    ("info", "--json"),
    ("dump",),
]
KINDS = ["plain", "compressed", "piped", "perf"]
ROUNDS = int(os.environ.get("RINGTAP_MUTATIONS", "4"))


@functools.cache
def sound(kind):
    """The path of a real recording."""
    path, command = new_folder() / "sound", ("--", workload("deep"), 8, 64, 3)
    sampling = ("-e", "cpu-clock:u", "-F", 999, "-g")
    if kind == "perf":
        run(tool("perf"), "record", *sampling, "-N", "--no-bpf-event", "-o", path, *command)
    elif kind == "piped":
        path.write_bytes(ringtap("record", *sampling, "-o", "-", *command, text=False).stdout)
    else:
        record(*sampling, *["-z"] * (kind == "compressed"), *command, output=path)
    return path


def read(data, command):
    """Whatever the damage, the command ends by itself, and says why if it fails."""
    Path("perf.data").write_bytes(data)
    result = ringtap(*command, status=None)
    lines = result.stderr.splitlines()
    assert result.returncode == 0 or (result.returncode == 1 and lines), result.stderr
    assert all(line.startswith("ringtap: ") for line in lines)
    assert "out of memory" not in result.stderr
    return result


def offsets(result):
    return [int(number) for number in re.findall(r"offset (\d+)", result.stderr)]


def samples(data):
    return json.loads(read(data, ("info", "--json")).stdout)["samples"]


def middle_sample(kind):
    """The file's bytes, a sample's offset, and how many come before and after it."""
    file = PerfData(sound(kind))
    found = list(file.records(SAMPLE))
    before = len(found) // 2
    start = found[before].end - len(found[before].body) - 8
    return file.bytes, start, before, len(found) - before - 1


def patched(data, at, patch):
    return data[:at] + patch + data[at + len(patch) :]


@pytest.mark.parametrize("kind", ["plain", "perf"])
@pytest.mark.parametrize("how", ["cut", "zeros", "payload"])
def test_all_before_the_damage_is_read(kind, how):
    data, start, before, _ = middle_sample(kind)
    data = {
        "cut": data[: start + 20],
        "zeros": patched(data, start, bytes(64)),
        "payload": patched(data, start, struct.pack("IHHQ", 71, 0, 48, 1 << 40)),
    }[how]
    for command in COMMANDS:
        result = read(data, command)
        assert (result.returncode, offsets(result)) == (0, [start])
        assert result.stdout
    assert samples(data) == before


@pytest.mark.parametrize("kind", ["plain", "perf"])
def test_a_damaged_sample_costs_only_itself(kind):
    data, start, before, after = middle_sample(kind)
    (size,) = struct.unpack_from("6xH", data, start)
    data = patched(data, start + 8, (size - 8) * b"\xff")
    assert samples(data) == before + after
    assert offsets(read(data, ("report",))) == [start]
    Path("damaged").write_bytes(data)
    gate = ringtap("diff", "--threshold", 5, "damaged", "damaged", status=2)
    assert "cannot be judged" in gate.stderr


def test_damaged_names_are_not_believed():
    data = sound("plain").read_bytes()
    (size,) = struct.unpack("Q16x", data[-24:])
    at = len(data) - 24 - size // 2
    result = read(patched(data, at, bytes([data[at] ^ 1])), ("export", "-f", "folded"))
    assert offsets(result) == [len(data) - 24 - size]
    assert ";main;" in result.stdout


@pytest.mark.parametrize("kept", [2, 10, 12])
@pytest.mark.parametrize("rest", [b"", b"\xff" * 64], ids=["cut", "corrupt"])
def test_gzip_that_gives_nothing_is_damaged_and_not_empty(kept, rest):
    Path("broken.data").write_bytes(gzip.compress(sound("plain").read_bytes())[:kept] + rest)
    errors = ringtap("info", "-i", "broken.data", status=1).stderr
    assert "the gzip around broken.data is cut, or damaged" in errors
    assert "empty" not in errors


def test_sound_gzip_of_nothing_is_empty():
    Path("empty.data").write_bytes(gzip.compress(b""))
    assert "empty.data is empty" in ringtap("info", "-i", "empty.data", status=1).stderr


def test_gzip_that_fails_its_checksum():
    data = gzip.compress(sound("plain").read_bytes())
    assert read(data + bytes(9), ("info",)).stderr == ""
    result = read(patched(data, len(data) - 8, bytes([data[-8] ^ 1])), ("info",))
    assert "gzip" in result.stderr
    assert offsets(result) == [len(data) - 4]


@pytest.mark.parametrize("kind", KINDS)
def test_cut_anywhere(kind):
    """Set RINGTAP_MUTATIONS for a longer search, here and below."""
    data, chance = sound(kind).read_bytes(), random.Random(kind)
    counts = []
    for share in sorted(chance.random() for _ in range(ROUNDS)):
        # A pipe that ends between two records looks whole, and those are aligned.
        size = int(share * (len(data) - 1)) | 1
        for command in COMMANDS:
            result = read(data[:size], command)
            assert result.returncode or 0 < max(offsets(result), default=0) <= size, result.stderr
            if command[0] == "info" and not result.returncode:
                counts.append(json.loads(result.stdout)["samples"])
    counts.append(samples(data))
    assert counts == sorted(counts)


@pytest.mark.parametrize("kind", KINDS)
def test_corrupted_anywhere(kind):
    data, chance = sound(kind).read_bytes(), random.Random(kind)
    for _ in range(ROUNDS):
        damaged = mutated(data, chance)
        for command in COMMANDS:
            result = read(damaged, command)
            assert result.stdout or result.stderr


@pytest.mark.parametrize(
    "print_format",
    [
        '"%d %pI4", 1 / __get_str(word), REC->address',
        '"%*d %pI4", __get_dynamic_array(word) > 0, 1, REC->address',
        '"%s", __print_hex(__get_str(word), 1)',
    ],
)
def test_formats_that_would_mislead_libtraceevent_give_their_fields(print_format):
    assert trace(f"{FORMAT}{print_format}\n".encode()).stdout == f"made:probe: {LISTED}\n"


def test_constant_strings_among_damaged_ones():
    text = f'{FORMAT}"<%s>", REC->pointer\n'.replace(
        "int number;\toffset:4;\tsize:4", "char * pointer;\toffset:4;\tsize:8"
    )
    strings = b'1:\n0x2 : "\n0x3 : "c"\n\n0x4 : ""\n0x5 : "whole\\n"\n0x6'
    data = piped.pack_formats(text.encode())[16:].rstrip(b"\0")
    data = padded(data + struct.pack("II", 0, len(strings)) + strings)
    fields = (struct.pack("=IHxxQ", 20, 9, address) + FIELDS[12:] for address in (3, 4, 5))
    path = piped.write_pipe(
        piped.pack_event(piped.TRACEPOINT, 9, piped.RAW),
        piped.pack_record(66, struct.pack("I", len(data))) + data,
        *(piped.pack_record(piped.SAMPLE, sample) for sample in fields),
    )
    assert ringtap("script", "-i", path, "-F", "trace").stdout.split() == ["<c>", "<>", "<whole>"]
