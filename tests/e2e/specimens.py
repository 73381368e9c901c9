"""Small recordings that between them use all that ringtap reads. Fuzzing starts from these."""

import gzip
import struct

import piped
import synthetic as s
from synthetic import KERNEL, PID, USER, Event, Writer
from test_dialects import deduplicated_file, early_simpleperf_file, simpleperf_file
from test_layouts import BASE, EVERY_FIELD, opening
from test_script import FIELDS, FORMAT

EXIT, SWITCH, KERNEL_SYMBOL, PRIVATE, BUILD_ID, EVENT_UPDATE = 4, 14, 17, 65, 67, 78
IDENTITY, LOSSES, CHECKPOINT, FINISHED = range(0x5200, 0x5204)
TALLY, CHAPTER, DIGEST = range(0x520A, 0x520D)
WHOLE, CUT, HAS_OVERFLOW, SWITCHES_OUT = 1 << 8, 4 << 8, 1 << 7, 1 << 13
JIT, KERNEL_TEXT = 0x900000, 0xFFFFFFFF81000000
MAGIC = b"ringtap\0"


def uleb(*numbers):
    def encode(n):
        return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + encode(n >> 7)

    return b"".join(map(encode, numbers))


def with_misc(record, bits):
    (misc,) = struct.unpack_from("<H", record, 4)
    return record[:4] + struct.pack("<H", misc | bits) + record[6:]


def deep_sample(writer, chain, number, new=(), shared=0, series=0, **options):
    """One of ours. Its chain goes on with `new`, and then with the end of the one before."""
    tail = writer.words(*new) + writer.pack("4I", series, number, len(new), shared)
    return with_misc(writer.sample(*chain, tail=tail, **options), WHOLE | HAS_OVERFLOW)


def stored_entry(kind, path, functions, pid=0, times=(), rest=b""):
    """`functions` maps each name to the distance from the start before, and a size."""
    entry = uleb(kind) + path + b"\0" + uleb(0, 0, pid, len(functions))
    entry += b"".join(uleb(*bounds) for bounds in functions.values())
    entry += b"".join(name + b"\0" for name in functions) + uleb(*times) + rest
    return struct.pack("<Q", len(entry)) + entry


def footer_around(frame):
    return frame + struct.pack("<QQ", len(frame), 1) + MAGIC


def unpacked_frame(content):
    """A zstd frame that holds it as it is, so that a mutation of the file is a mutation of it."""
    start = b"\x28\xb5\x2f\xfd\xa0" + struct.pack("<I", len(content))
    return start + (len(content) << 3 | 1).to_bytes(3, "little") + content


def footer(names):
    return footer_around(unpacked_frame(names))


def identity(writer, features=0):
    body = MAGIC + writer.words(1, features, 0, 0, 0)
    return writer.record(PRIVATE, body, IDENTITY)


def our_file(writer, records, ending=None, unfinished=False, features=None):
    """Its first checkpoint has one feature: the host's name, in the text of its identity."""
    checkpoint = writer.record(PRIVATE, writer.words(0, 0, 8), CHECKPOINT)
    records = identity(writer, 1 << s.HOSTNAME) + checkpoint + records
    if unfinished:
        last = writer.record(PRIVATE, writer.words(0), CHECKPOINT) + writer.words(0, 8)
        return writer.file(records + last + writer.sample(USER, BASE), unfinished=True)
    records += writer.record(PRIVATE, misc=FINISHED)
    return writer.file(records, features) + (footer(b"") if ending is None else ending)


def task(writer, kind, pid, tid, time):
    return writer.sideband(kind, writer.pack("4IQ", pid, PID, tid, PID, time), time=time)


def lives(writer):
    """Sideband of every kind that changes a process, and samples in each kind of mapping."""
    kernel = (KERNEL, KERNEL_TEXT + 9, KERNEL_TEXT + 0x2000)
    return b"".join(
        [
            opening(writer),
            writer.mmap("[kernel.kallsyms]_text", KERNEL_TEXT, 0x1000, misc=s.IN_KERNEL),
            writer.mmap("/none/wifi.ko", KERNEL_TEXT + 0x2000, 0x1000, misc=s.IN_KERNEL),
            writer.sideband(KERNEL_SYMBOL, writer.pack("QIHH", 2**63, 64, 1, 0) + b"bpf_x\0"),
            writer.mmap("//anon", JIT, 0x1000, time=2),
            task(writer, s.FORK, PID, PID + 1, 3),
            task(writer, s.FORK, PID + 2, PID + 2, 3),
            writer.sample(*kernel, USER, BASE + 0x10, JIT + 4, BASE + 0x21, time=6),
            writer.sample(USER, BASE + 0x30, BASE + 0x21, time=5),
            writer.record(s.ROUND),
            writer.mmap("[vdso]", BASE + 0x100, 0x100, time=7),
            writer.comm("se;c<o\x1bnd", time=8),
            writer.sample(USER, BASE + 0x110, 0xBAD, time=9),
            writer.sideband(s.LOST, writer.words(1, 3), time=9),
            task(writer, EXIT, PID, PID + 1, 10),
        ]
    )


def ours(**options):
    fields = s.USUAL | s.IDENTIFIER | s.CPU
    writer = Writer([Event(fields=fields), Event("off-cpu", fields, (2,), config=3)])
    records = [
        lives(writer),
        deep_sample(writer, (USER, BASE), 1, (BASE + 0x10, BASE + 0x20), time=11),
        deep_sample(writer, (USER, BASE), 2, (BASE + 0x30,), 2, time=12),
        with_misc(writer.sample(USER, BASE + 0x10, event=1, time=13), CUT),
        writer.sideband(SWITCH, b"", SWITCHES_OUT, time=14),
        writer.sideband(SWITCH, b"", time=2000),
        writer.sideband(SWITCH, b"", SWITCHES_OUT, time=3000),
        writer.record(PRIVATE, writer.words(1, 2, 3, 4, 1), LOSSES),
        writer.sample(USER, BASE, time=9000),
    ]
    frames = uleb(2) + b"helper\0a.c\0" + uleb(1, 1, 0, 0, 2, 5, 1, 0x102F, 2, 1, 2, 7, 0, 2, 9)
    functions = {b"_ZN1a1bEi": (0x1010, 16), b"main": (16, 32)}
    names = stored_entry(0, b"/none/app", functions, rest=uleb(0, 0, 0) + frames)
    names += stored_entry(2, b"[kernel.kallsyms]", {b"schedule": (KERNEL_TEXT, 64)})
    names += stored_entry(4, b"", {b"cold": (JIT, 8), b"hot": (0, 16)}, PID, (1, 4))
    return our_file(writer, b"".join(records), footer(names), **options)


def chapters():
    """One chapter with a digest, whose offsets follow from where its heading comes to lie."""
    writer = Writer()
    tally = writer.record(PRIVATE, writer.words(5, 0, 9, 0, 3, *[0] * 14, 3), TALLY)
    frame = unpacked_frame(opening(writer) + tally)
    digest = writer.record(
        PRIVATE, writer.words(len(frame)) + frame + bytes(-len(frame) % 8), DIGEST
    )
    blank = writer.record(PRIVATE, writer.words(0, 0, 0, 0), CHAPTER)
    rest = lives(writer) + digest + blank + writer.sample(USER, BASE, time=20)
    start = our_file(writer, blank + rest).index(digest)
    heading = writer.words(start, start + len(digest + blank), 5, 9)
    return our_file(writer, writer.record(PRIVATE, heading, CHAPTER) + rest)


def features(writer):
    entry = writer.record(BUILD_ID, writer.pack("i", -1) + bytes(range(24)) + b"/none/app\0\0\0")
    texts = {4: "6.1.0", 5: "6.1", s.ARCH: "x86_64", 8: "a CPU"}
    return {
        **writer.usual_features(),
        **{number: writer.text(text, 8) for number, text in texts.items()},
        2: entry,
        7: writer.pack("II", 2, 2),
        s.COMMAND_LINE: writer.pack("I", 2) + writer.text("perf", 8) + writer.text("it's", 8),
        29: writer.pack("IIQQ", 1, 1, 10**18, 5),
    }


def described_in_records(writer):
    records = writer.record(BUILD_ID, features(writer)[2][8:])
    records += writer.record(EVENT_UPDATE, writer.words(2, 1) + b"renamed\0")
    records += writer.record(PRIVATE, writer.words(0) + b"ancient\0")
    records += writer.record(s.AUXTRACE, writer.words(8, 0, 0, 0, 0)) + b"a trace."
    return writer.pipe(records + lives(writer))


def group(order):
    options = {"fields": s.USUAL | s.ID | s.READ, "read_format": s.COUNT_IDS | s.COUNT_GROUP}
    writer = Writer([Event("leader", **options), Event("member", ids=(2,), **options)], order)
    samples = (writer.sample(USER, BASE + n, time=n, counts=(9 * n, 1, n, 2)) for n in (1, 2))
    return writer.file(opening(writer) + b"".join(samples))


def deferred(writer):
    waiting = (KERNEL, KERNEL_TEXT, s.USER_DEFERRED)
    records = opening(writer) + writer.sample(*waiting, 7, time=2) + writer.sample(*waiting, 8)
    return writer.file(
        records + writer.sideband(s.DEFERRED_CHAIN, writer.words(7, 1, BASE), time=4)
    )


def raw_stacks(machine):
    writer = Writer([Event(fields=s.USUAL | s.REGISTERS | s.STACK)])
    sample = writer.sample(USER, BASE, BASE + 9, time=2, stack=writer.words(0x7010, BASE + 9))
    return writer.file(opening(writer) + sample, {s.ARCH: writer.text(machine, 8)})


def tracepoint():
    fields = piped.pack_record(piped.SAMPLE, struct.pack("I", len(FIELDS)) + FIELDS)
    formats = piped.pack_formats(f'{FORMAT}"%d %pS", REC->number, REC->number\n'.encode())
    return Writer([]).pipe(piped.pack_event(piped.TRACEPOINT, 9, piped.RAW) + formats + fields)


def specimens():
    """By name: the bytes of a file, or a list with those of a folder's `data` and its parts."""
    usual, big = Writer(), Writer([Event(fields=EVERY_FIELD)], ">")
    ancient = Writer([Event(has_trailers=False)], attr_size=64)
    return {
        "ours": ours(),
        "ours-killed": ours(unfinished=True),
        "ours-chapters": chapters(),
        "ours-piped": usual.pipe(identity(usual) + lives(usual)),
        "file": usual.file(lives(usual), features(usual)),
        "unfinished": usual.file(lives(usual), unfinished=True),
        "first-header": ancient.file(lives(ancient), {}, b"PERFFILE", 72),
        "pipe": described_in_records(usual),
        "big-file": big.file(lives(big), features(big)),
        "big-pipe": described_in_records(big),
        "compressed": usual.file(usual.compressed(lives(usual), piece=400)),
        "compressed2": big.pipe(big.compressed(lives(big), s.COMPRESSED2, 400)),
        "gzip": gzip.compress(usual.file(lives(usual)), 0, mtime=0),
        "folder": [usual.file(opening(usual)), lives(usual), usual.compressed(lives(usual))],
        "group": group("<"),
        "big-group": group(">"),
        "deferred": deferred(usual),
        "raw-x86": raw_stacks("x86_64"),
        "raw-arm": raw_stacks("aarch64"),
        "tracepoint": tracepoint(),
        "hiperf": deduplicated_file(),
        "simpleperf": simpleperf_file(128),
        "simpleperf2": simpleperf_file(132, compressed=True),
        "simpleperf-early": early_simpleperf_file(filler=3),
    }
