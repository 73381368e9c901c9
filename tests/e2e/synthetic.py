"""A writer of perf.data that shares no code with ringtap's, for files whose answer is known."""

import json
import struct
from dataclasses import dataclass, field
from pathlib import Path

from harness import Stacks, ringtap

MMAP, LOST, COMM, THROTTLE, FORK, SAMPLE, MMAP2, DEFERRED_CHAIN = 1, 2, 3, 5, 7, 9, 10, 22
ATTR, ROUND, ID_INDEX, AUXTRACE, FEATURE, COMPRESSED, COMPRESSED2 = 64, 68, 69, 71, 80, 81, 83
HOSTNAME, ARCH, COMMAND_LINE, EVENT_DESCRIPTIONS, CLOCK_DATA = 3, 6, 11, 12, 29
IN_KERNEL, IN_USER, MAPS_DATA = 1, 2, 1 << 13
KERNEL, USER, USER_DEFERRED = (2**64 - number for number in (128, 512, 640))

IP, TID, TIME, ADDRESS, READ, CHAIN, ID, CPU, PERIOD, STREAM_ID = (1 << bit for bit in range(10))
RAW, BRANCHES, REGISTERS, STACK = (1 << bit for bit in range(10, 14))
IDENTIFIER, SERVER_PIDS = 1 << 16, 1 << 31
AFTER_STACK = 1 << 14 | 1 << 15 | 1 << 17 | 1 << 19  # Weight and three more, of one word each.
USUAL = IP | TID | TIME | CHAIN | PERIOD
COUNT_IDS, COUNT_GROUP = 4, 8
PID = 100


def padded(data, alignment=8):
    return data + bytes(-len(data) % alignment)


def zstd_frame(data):
    """Stores `data` in raw blocks. As in perf's stream, no block is marked as the last."""
    blocks = (data[at : at + 1000] for at in range(0, len(data), 1000))
    return b"\x28\xb5\x2f\xfd\x00\x38" + b"".join(
        (len(block) << 3).to_bytes(3, "little") + block for block in blocks
    )


@dataclass
class Event:
    name: str = "ticks"
    fields: int = USUAL
    ids: tuple = (1,)
    config: int = 0
    read_format: int = 0
    has_trailers: bool = True
    counts_branches: bool = False
    clock: int | None = None
    overwrites: bool = False


@dataclass
class Writer:
    """Its methods return bytes: records, and files that hold records."""

    events: list = field(default_factory=lambda: [Event()])
    order: str = "<"
    attr_size: int = 128
    long_size: int = 8

    def pack(self, layout, *values):
        return struct.pack(self.order + layout, *values)

    def words(self, *values):
        return self.pack(f"{len(values)}Q", *values)

    def text(self, text, alignment=64):
        data = padded(text.encode() + b"\0", alignment)
        return self.pack("I", len(data)) + data

    def record(self, kind, body=b"", misc=0):
        return self.pack("IHH", kind, misc, 8 + len(body)) + body

    def sideband(self, kind, body, misc=0, time=0, bare=False):
        """A `bare` record has neither padding nor a trailer."""
        event = self.events[0]
        trailer = {
            TID: self.pack("II", PID, PID),
            TIME: self.words(time),
            ID: self.words(event.ids[0]),
            STREAM_ID: self.words(event.ids[0]),
            CPU: self.pack("II", 1, 0),
            IDENTIFIER: self.words(event.ids[0]),
        }
        if not bare:
            body = padded(body) + (present(trailer, event) if event.has_trailers else b"")
        return self.record(kind, body, misc)

    def comm(self, name, **options):
        return self.sideband(COMM, self.pack("II", PID, PID) + name.encode() + b"\0", **options)

    def mmap(self, path, start, size, offset=0, protection=5, misc=IN_USER, **options):
        pid = 2**32 - 1 if misc == IN_KERNEL else PID
        body = self.pack("II3Q24xII", pid, PID, start, size, offset, protection, 2)
        return self.sideband(MMAP2, body + path.encode() + b"\0", misc, **options)

    def sample(
        self, *chain, time=1, event=0, identifier=None, counts=(), stack=b"", tail=b"", period=1
    ):
        """`chain` is innermost first, with its markers. A raw `stack` is of a 32-bit process."""
        event = self.events[event]
        identifier = self.words(identifier or event.ids[0])
        size = self.words(len(stack))
        fields = {
            IDENTIFIER: identifier,
            IP: self.words(chain[1] if chain else 0),
            TID: self.pack("II", PID, PID),
            TIME: self.words(time),
            ADDRESS: self.words(0xADD),
            ID: identifier,
            STREAM_ID: identifier,
            CPU: self.pack("II", 1, 0),
            PERIOD: self.words(period),
            READ: self.words(len(counts) // 2, *counts),
            CHAIN: self.words(len(chain), *chain),
            RAW: self.pack("I", 12) + b"twelve bytes",
            BRANCHES: self.words(2, 1, 2, 0, 3, 4, 0) + event.counts_branches * self.words(0, 0),
            REGISTERS: self.words(1, 0x7000, chain[1]) if stack else self.words(0),
            SERVER_PIDS: self.words(2, 7, 8),
            STACK: size + stack + size if stack else size,
            AFTER_STACK: self.words(1, 2, 3, 4),
        }
        misc = IN_KERNEL if chain[:1] == (KERNEL,) else IN_USER
        return self.record(SAMPLE, present(fields, event) + tail, misc)

    def compressed(self, records, kind=COMPRESSED, piece=101):
        """Cuts the stream without regard for the records within."""
        stream = zstd_frame(records)
        pieces = [stream[at : at + piece] for at in range(0, len(stream), piece)]
        if kind == COMPRESSED2:
            pieces = [self.words(len(part)) + padded(part) for part in pieces]
        return b"".join(self.record(kind, part) for part in pieces)

    def attr(self, event):
        bits = {18: event.has_trailers, 25: event.clock is not None, 27: event.overwrites}
        flags = sum(on << (bit if self.order == "<" else 63 - bit) for bit, on in bits.items())
        start = self.pack("II", 1, self.attr_size) + self.words(
            event.config, 1, event.fields, event.read_format, flags
        )
        masks = self.words(event.counts_branches << 19, 1 << 13 | 1 << 15)
        masks += self.pack("Ii", 0, event.clock or 0)
        return (start.ljust(72, b"\0") + masks).ljust(self.attr_size, b"\0")[: self.attr_size]

    def usual_features(self):
        descriptions = self.pack("II", len(self.events), self.attr_size)
        for event in self.events:
            descriptions += self.attr(event) + self.pack("I", len(event.ids))
            descriptions += self.text(event.name) + self.words(*event.ids)
        return {HOSTNAME: self.text("host"), EVENT_DESCRIPTIONS: descriptions}

    def file(self, records, features=None, magic=None, header_size=104, unfinished=False):
        features = self.usual_features() if features is None else features
        ids = attrs = b""
        for event in self.events:
            attrs += self.attr(event) + self.words(header_size + len(ids), 8 * len(event.ids))
            ids += self.words(*event.ids)
        data_at = header_size + len(ids) + len(attrs)
        header = (magic or self.magic()) + self.words(header_size, self.attr_size + 16)
        header += self.words(header_size + len(ids), len(attrs))
        header += self.words(data_at, 0 if unfinished else len(records), 0, 0)
        bits, width = sum(1 << number for number in features), 8 * self.long_size
        for shift in range(0, 256, width):
            header += self.pack("Q" if width == 64 else "I", (bits >> shift) % 2**width)
        table = contents = b""
        for _, feature in sorted(features.items()):
            at = data_at + len(records) + 16 * len(features) + len(contents)
            table += self.words(at, len(feature))
            contents += feature
        ending = b"" if unfinished else table + contents
        return header[:header_size] + ids + attrs + records + ending

    def pipe(self, records):
        start = self.magic() + self.words(16)
        for event in self.events:
            start += self.record(ATTR, self.attr(event) + self.words(*event.ids))
        for number, feature in self.usual_features().items():
            start += self.record(FEATURE, self.words(number) + padded(feature))
        return start + records

    def magic(self):
        return self.words(int.from_bytes(b"PERFILE2", "little"))


def present(fields, event):
    return b"".join(data for bit, data in fields.items() if event.fields & bit)


class Reading:
    """What ringtap makes of some bytes, or of a path."""

    def __init__(self, recording, *flags, piped=False):
        options = {"feed": recording} if piped else {}
        if piped:
            recording = "-"
        elif isinstance(recording, bytes):
            Path("perf.data").write_bytes(recording)
            recording = "perf.data"
        info = ringtap("info", "--json", "-i", recording, text=False, **options)
        folded = ringtap("export", "-f", "folded", "-i", recording, *flags, text=False, **options)
        self.info = json.loads(info.stdout)
        self.warnings = info.stderr.decode()
        self.stacks = Stacks.parse(folded.stdout.decode())
        self.samples = {event["name"]: event["samples"] for event in self.info["events"]}
