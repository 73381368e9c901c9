"""The limits in docs/limits.md, and files just within them, under caps on memory and CPU time."""

import functools
import gzip
import itertools
import json
import os
import re
import subprocess
import zlib
from pathlib import Path

import pytest
import specimens as made
import synthetic as s
from harness import binary, finish, record, ringtap, start
from synthetic import USER, Event, Writer
from test_dialects import ELF, LIBRARY, file2_feature
from test_layouts import BASE, opening

MIB = 1 << 20
DEEPEST = 65536
writer = Writer()


@functools.cache
def is_sanitized():
    return b"__asan_init" in binary().read_bytes()


def capped(megabytes):
    """Options for run(). ASan maps terabytes, and has a cap of its own on what is resident."""
    if not is_sanitized():
        return {"under": ("prlimit", "--cpu=20", f"--as={megabytes * MIB}", f"--stack={MIB // 2}")}
    cap = f":quarantine_size_mb=0:hard_rss_limit_mb={2 * megabytes + 100}"
    asan = os.environ.get("ASAN_OPTIONS", "") + cap
    return {"under": ("prlimit", "--cpu=60"), "env": {"ASAN_OPTIONS": asan}}


def read(data, *command, megabytes=64, status=0):
    if data is not None:
        Path("perf.data").write_bytes(data)
    return ringtap(*command or ["report"], status=status, **capped(megabytes))


def refusal(data, *command, **options):
    """What the recording has too much of."""
    errors = read(data, *command, status=1, **options).stderr
    found = re.fullmatch(r"ringtap: .* past a limit: it has over (.*)\nringtap: .*\n", errors)
    assert found, errors
    return found[1]


# Counts and sizes


def test_events():
    event = writer.record(s.ATTR, writer.attr(Event()))
    assert (
        len(json.loads(read(Writer([]).pipe(16384 * event), "info", "--json").stdout)["events"])
        == 16384
    )
    assert refusal(Writer([]).pipe(16385 * event)) == "16384 events"


def sparse_file(data, at, size):
    """The section that is described `at` an offset becomes a hole of that size behind the data."""
    Path("perf.data").write_bytes(data[:at] + writer.words(len(data), size) + data[at + 16 :])
    os.truncate("perf.data", len(data) + size)


def test_ids():
    sparse_file(writer.file(opening(writer)), 104 + 8 + 128, 1 << 30)
    assert refusal(None) == "4194304 ids of events"


def test_features():
    data = writer.file(opening(writer), {s.HOSTNAME: b""})
    sparse_file(data, len(data) - 16, 1 << 30)
    assert refusal(None) == "512 MiB of features"


def test_tracepoint_formats():
    data = writer.pipe(writer.record(66, writer.pack("II", 1 << 30, 0)))
    assert refusal(data) == "512 MiB of tracepoint formats"


def test_parts_of_a_folder():
    Path("perf.data").mkdir()
    Path("perf.data/data").write_bytes(writer.file(opening(writer)))
    for number in range(8193):
        os.link("perf.data/data", f"perf.data/data.{number}")
    assert refusal(None) == "8192 parts"


def test_late_descriptions():
    name = writer.record(s.FEATURE, writer.words(s.HOSTNAME) + s.padded(writer.text("late")))
    assert "late" in read(writer.pipe(opening(writer) + 256 * name), "info").stdout
    assert refusal(writer.pipe(opening(writer) + 257 * name)).startswith("256 descriptions")


def test_late_build_ids_and_names_are_not_limited():
    def entry(number):
        body = writer.pack("iQ16x", -1, number) + b"/none/%013d\0" % number
        return writer.record(made.BUILD_ID, body)

    rename = writer.record(made.EVENT_UPDATE, writer.words(2, 1) + b"renamed\0")
    records = opening(writer) + b"".join(entry(number) + rename for number in range(1, 50001))
    records += writer.mmap("/none/0000000050000", BASE, 8, time=2) + writer.sample(
        USER, BASE, time=3
    )
    report = read(writer.pipe(records), "report", "--json").stdout
    assert writer.words(50000).hex() in report
    assert "renamed" in report


# Unpacking


def test_gzip_bomb():
    packer = zlib.compressobj(wbits=31)
    start = packer.compress(writer.pipe(b"")) + packer.flush(zlib.Z_FULL_FLUSH)
    megabyte = packer.compress(bytes(MIB)) + packer.flush(zlib.Z_FULL_FLUSH)
    assert refusal(start + 10000 * megabyte) == "500 bytes for each gzipped one"


def zstd_bomb(size):
    """One record, and blocks of 13 bytes that each copy 128 KiB from one record back."""
    bits = 1 << 25 | 3 << 16 | (1 << 17) - 65539
    sequence = bytes([0, 1, 0x54, 0, 9, 52]) + bits.to_bytes(4, "little")
    block = (len(sequence) << 3 | 4).to_bytes(3, "little") + sequence
    stream = s.zstd_frame(writer.record(200, bytes(504))) + (size >> 17) * block
    pieces = (stream[at : at + 60000] for at in range(0, len(stream), 60000))
    return writer.pipe(b"".join(writer.record(s.COMPRESSED, piece) for piece in pieces))


def test_zstd_bomb():
    assert "131,073 records" in read(zstd_bomb(64 * MIB), "info").stdout
    assert refusal(zstd_bomb(1 << 40)) == "8000 bytes of records for each compressed one"


def test_gzip_counts_towards_the_ratio_of_what_it_holds():
    assert read(zstd_bomb(128 * MIB), "info").stderr == ""
    assert refusal(gzip.compress(zstd_bomb(128 * MIB))).startswith("8000 bytes")


def stored_bomb(size, *blocks):
    """A block is bytes, or a byte and how many times 128 KiB of it follow."""
    frame = b"\x28\xb5\x2f\xfd\xa0" + writer.pack("I", size)
    for block in blocks:
        if isinstance(block, bytes):
            frame += (len(block) << 3).to_bytes(3, "little") + block
        else:
            frame += block[1] * (b"\x02\x00\x10" + block[0])
    return made.footer_around(frame + b"\x01\x00\x00")


@pytest.mark.parametrize("kind", ["size", "functions"])
def test_too_many_stored_names_are_left_out(kind):
    """Zeros are functions without a size or a name, of three bytes each."""
    blocks = 3 * (1000 if kind == "size" else 33)
    start = b"\0/none/app\0" + made.uleb(0, 0, 0, (blocks << 17) // 3)
    size = len(start) + (blocks << 17)
    footer = stored_bomb(8 + size, writer.words(size) + start, (b"\0", blocks))
    result = read(made.our_file(writer, opening(writer) + writer.sample(USER, BASE), footer))
    assert "app+0x1000" in result.stdout
    assert re.search(r"stores at offset \d+ are past a limit", result.stderr)


# What can grow faster than the file


def mappings(count):
    return b"".join(writer.mmap("/none/app", n << 12, 1 << 12, time=1) for n in range(count))


def test_forks_share_their_mappings():
    forks = b"".join(made.task(writer, s.FORK, pid, pid, 2) for pid in range(1000, 21000))
    records = mappings(20000) + forks + writer.sample(USER, BASE, time=3)
    assert "app+0x" in read(writer.file(records)).stdout


def diverging_forks(count, exits):
    """Each child maps in eight places, and so copies that many paths of its parent's tree."""
    maps = [writer.mmap("/none/other", n * 2500 << 12, 1 << 12, time=2) for n in range(8)]

    def life(pid):
        ids = writer.pack("II", pid, pid)
        end = made.task(writer, made.EXIT, pid, pid, 2) if exits else b""
        own = b"".join(record[:8] + ids + record[16:] for record in maps)
        return made.task(writer, s.FORK, pid, pid, 2) + own + end

    return mappings(20000) + b"".join(map(life, range(1000, 1000 + count)))


def test_forks_of_many_mappings():
    found = refusal(writer.file(diverging_forks(25000, exits=False)), megabytes=650)
    assert found == "512 MiB of threads and mappings at once"


def test_history_gives_way_before_that_limit():
    records = diverging_forks(25000, exits=True) + writer.sample(USER, BASE, time=3)
    assert "app+0x" in read(writer.file(records), megabytes=250).stdout


def test_a_thread_that_is_renamed_without_end():
    heads = [writer.comm(f"n{number}")[:-8] for number in range(7)]
    times = range(10**6, 300000 * 10**6, 10**6)
    names = (heads[time % 7] + writer.words(time) for time in times)
    records = b"".join(names) + writer.sample(USER, BASE, time=times.stop)
    assert read(writer.file(records), "script", "-F", "comm", megabytes=128).stdout.split() == [
        f"n{times[-1] % 7}"
    ]


def deepest_stack(writer, frames, **options):
    """Samples that bring one series to the greatest depth. `frames` repeats along it."""
    step = list(itertools.islice(itertools.cycle(frames), 4096))
    return [
        made.deep_sample(
            writer, (USER, BASE), n + 1, step[: 4096 - 2 * (n == 15)], 4096 * n, **options
        )
        for n in range(16)
    ]


def on_the_deepest(writer, number, **options):
    return made.deep_sample(writer, (USER, BASE), 17 + number, (), DEEPEST - 2, **options)


@pytest.mark.parametrize(
    "command",
    [
        "report -g caller,0",
        "report -g callee,0",
        "report --json -g",
        "script",
        "dump",
        "diff perf.data perf.data",
        *(f"export -f {form} -o out" for form in ("folded", "svg", "html", "pprof", "firefox")),
    ],
)
def test_the_deepest_stack_needs_no_recursion(command):
    samples = deepest_stack(writer, (BASE + 8, BASE + 16), time=2)
    data = made.our_file(writer, opening(writer) + b"".join(samples))
    result = read(data, *command.split(), megabytes=256)
    assert result.stdout or Path("out").read_bytes()


def test_a_deeper_stack_is_cut():
    samples = deepest_stack(writer, (BASE + 8,), time=2)
    samples.append(made.deep_sample(writer, (USER, BASE), 17, (BASE,), DEEPEST - 2, time=2))
    info = json.loads(read(made.our_file(writer, b"".join(samples)), "info", "--json").stdout)
    assert (info["stacks"]["whole"], info["stacks"]["cut_causes"]["too_deep"]) == (16, 1)


def test_trees_of_one_deep_stack_under_many_names():
    records = [opening(writer), *deepest_stack(writer, (BASE + 8,), time=2)]
    for number in range(400):
        records += [writer.comm(f"n{number}", time=2), on_the_deepest(writer, number, time=2)]
    data = made.our_file(writer, b"".join(records))
    found = refusal(data, "export", "-f", "folded", megabytes=512)
    assert found == "1024 nodes of a call tree for each distinct stack"


def test_many_threads_that_wait_on_one_deep_stack():
    fields = s.USUAL | s.IDENTIFIER
    waits = Writer([Event(fields=fields), Event("off-cpu", fields, (2,), config=3)])
    records = deepest_stack(waits, (BASE + 8,), event=1)
    for number in range(2000):
        sample = on_the_deepest(waits, number, event=1)
        records.append(sample[:28] + waits.pack("I", 1000 + number) + sample[32:])
    found = refusal(made.our_file(waits, b"".join(records)), megabytes=600)
    assert found == "512 MiB of waiting stacks at once"


def test_many_binaries_that_share_one_table_of_names():
    symbols = [(16 * number, 16, 4000 * "x") for number in range(1, 1000)]
    names = file2_feature("/none/libx.so", ELF, 0, 0, symbols)
    mapping = writer.mmap("/none/libx.so", LIBRARY, 0x1000)
    records = b"".join(
        mapping[:16]
        + writer.words(inode << 12)
        + mapping[24:48]
        + writer.words(inode)
        + mapping[56:]
        for inode in range(1, 5000)
    )
    data = writer.file(records + writer.sample(USER, LIBRARY), {132: names})
    assert refusal(data, megabytes=700) == "512 MiB of names for its binaries"


# Large files


@pytest.mark.unsanitized
@pytest.mark.parametrize("megabytes", [80, 110, 150])
def test_threads_leave_a_low_limit_on_addresses_to_the_work(megabytes):
    """The C library's DWARF takes some 30 MB."""
    recording = record("--", "sh", "-c", "seq 200000 | sort -R")
    command = ("report", "-s", "sym,srcline", "--percent-limit", 0, "-i", recording.path)
    assert read(None, *command, megabytes=megabytes).stdout == ringtap(*command).stdout


@pytest.mark.unsanitized
def test_a_page_that_no_browser_could_load_is_refused():
    """Times and weights that leap take the most room."""
    pair = [
        writer.sample(USER, BASE, time=2, period=1),
        writer.sample(USER, BASE, time=2**51, period=2**51),
    ]
    untimed = Writer([Event(has_trailers=False)])
    piece = 50_000 * b"".join(pair)
    with start(
        binary(), "export", "-i", "-", "-o", "a.html", stdin=subprocess.PIPE, text=False
    ) as reader:
        reader.stdin.write(untimed.pipe(b""))
        reader.stdin.writelines(itertools.repeat(piece, 220))
        errors = finish(reader, 1).stderr
    assert re.search(rb"22000000 samples make a page that is too large.*\n.* with --time", errors)
    assert not os.listdir()


@pytest.mark.parametrize("has_rounds", [True, False])
def test_a_long_recording_is_reported_in_little_memory(has_rounds):
    """Its samples would not fit, nor would the 32 bytes that put each of them in order."""
    samples = [writer.sample(USER, BASE + n % 64, time=2 + n % 1000) for n in range(20000)]
    piece = b"".join(samples) + has_rounds * writer.record(s.ROUND)
    command = (binary(), "report", "--json", "-i", "-")
    with start(*command, stdin=subprocess.PIPE, text=False, **capped(160)) as reader:
        reader.stdin.write(writer.pipe(opening(writer)))
        reader.stdin.writelines(itertools.repeat(piece, 200))
        assert json.loads(finish(reader).stdout)["events"][0]["samples"] == 4000000
