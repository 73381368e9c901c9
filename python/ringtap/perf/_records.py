"""The kernel's records as objects. perf_event_open(2) describes their layouts."""

import functools
import os
import struct
from dataclasses import dataclass
from typing import Any, ClassVar

from .._model import Event
from . import _constants as c

SAMPLE_IDENTIFIER = 1 << 16
FORMAT_LOST = 1 << 4
HEADER = struct.Struct("=IHH")
WORD = struct.Struct("=Q")
ABSENT = 2**64 - 1

# Each part's format, and the attributes that it fills.
PARTS = {
    c.SAMPLE_IP: ("Q", "sample_ip"),
    c.SAMPLE_TID: ("ii", "sample_pid", "sample_tid"),
    c.SAMPLE_TIME: ("Q", "sample_time"),
    c.SAMPLE_ADDR: ("Q", "sample_addr"),
    c.SAMPLE_ID: ("Q", "sample_id"),
    c.SAMPLE_STREAM_ID: ("Q", "sample_stream_id"),
    c.SAMPLE_CPU: ("I4x", "sample_cpu"),
    c.SAMPLE_PERIOD: ("Q", "sample_period"),
}
ONLY_IN_SAMPLES = c.SAMPLE_IP | c.SAMPLE_ADDR | c.SAMPLE_PERIOD


@functools.cache
def parts_of(sample_type: int) -> tuple[struct.Struct, list[str]]:
    present = [part for bit, part in PARTS.items() if sample_type & bit]
    names = [name for part in present for name in part[1:]]
    return struct.Struct("=" + "".join(part[0] for part in present)), names


@dataclass
class Layout:
    """What an event's records hold, apart from the identifier that they all have."""

    sample_type: int
    read_format: int
    has_trailer: bool
    period: int
    event: Event | None = None  # for the fields of a tracepoint


class Record:
    """The sample_* attributes that the event does not record keep these values."""

    type: int
    misc: int
    sample_ip: int = 0
    sample_pid: int = -1
    sample_tid: int = -1
    sample_time: int = ABSENT
    sample_addr: int = 0
    sample_id: int = ABSENT
    sample_stream_id: int = ABSENT
    sample_period: int
    sample_cpu: int = 2**32 - 1

    # The format of what follows the header, the attributes that it fills, and that of any text.
    _body: ClassVar[tuple[str, ...]] = ("",)
    _text: ClassVar[str | None] = None

    def __getattr__(self, name: str) -> Any:
        """Scripts tell records apart by `type`, so a type checker must allow any attribute."""
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")


class mmap_event(Record):
    pid: int
    tid: int
    start: int
    len: int
    pgoff: int
    filename: str
    _body = ("IIQQQ", "pid", "tid", "start", "len", "pgoff")
    _text = "filename"

    def __repr__(self) -> str:
        start, length, offset = (f"{n:#x}" if n else 0 for n in (self.start, self.len, self.pgoff))
        return (
            f"{{ type: mmap, pid: {self.pid}, tid: {self.tid}, start: {start}, length: {length}, "
            f"offset: {offset}, filename: {self.filename} }}"
        )


class lost_event(Record):
    id: int
    lost: int
    _body = ("QQ", "id", "lost")

    def __repr__(self) -> str:
        return f"{{ type: lost, id: {self.id:#x}, lost: {self.lost:#x} }}"


class comm_event(Record):
    pid: int
    tid: int
    comm: str
    _body = ("II", "pid", "tid")
    _text = "comm"

    def __repr__(self) -> str:
        return f"{{ type: comm, pid: {self.pid}, tid: {self.tid}, comm: {self.comm} }}"


class task_event(Record):
    pid: int
    ppid: int
    tid: int
    ptid: int
    time: int
    _body = ("IIIIQ", "pid", "ppid", "tid", "ptid", "time")

    def __repr__(self) -> str:
        return (
            f"{{ type: {'fork' if self.type == c.RECORD_FORK else 'exit'}, pid: {self.pid}, "
            f"ppid: {self.ppid}, tid: {self.tid}, ptid: {self.ptid}, time: {self.time}}}"
        )


class throttle_event(Record):
    time: int
    id: int
    stream_id: int
    _body = ("QQQ", "time", "id", "stream_id")

    def __repr__(self) -> str:
        kind = "throttle" if self.type == c.RECORD_THROTTLE else "unthrottle"
        return f"{{ type: {kind}, time: {self.time}, id: {self.id}, stream_id: {self.stream_id} }}"


class read_event(Record):
    pid: int
    tid: int
    _body = ("II", "pid", "tid")

    def __repr__(self) -> str:
        return f"{{ type: read, pid: {self.pid}, tid: {self.tid} }}"


class switch_event(Record):
    """Only an event that watches whole CPUs learns of the other thread. Others name their own."""

    next_prev_pid: int
    next_prev_tid: int
    _body = ("II", "next_prev_pid", "next_prev_tid")

    def __repr__(self) -> str:
        is_out = bool(self.misc & c.RECORD_MISC_SWITCH_OUT)
        return (
            f"{{ type: context_switch, next_prev_pid: {self.next_prev_pid}, "
            f"next_prev_tid: {self.next_prev_tid}, switch_out: {is_out:d} }}"
        )


class sample_event(Record):
    """With SAMPLE_RAW, a tracepoint's fields are attributes. An array is a bytearray."""

    def __repr__(self) -> str:
        return "{ type: sample }"


CLASSES: dict[int, type[Record]] = {
    c.RECORD_MMAP: mmap_event,
    c.RECORD_LOST: lost_event,
    c.RECORD_COMM: comm_event,
    c.RECORD_EXIT: task_event,
    c.RECORD_FORK: task_event,
    c.RECORD_THROTTLE: throttle_event,
    c.RECORD_UNTHROTTLE: throttle_event,
    c.RECORD_READ: read_event,
    c.RECORD_SAMPLE: sample_event,
    c.RECORD_SWITCH: switch_event,
    c.RECORD_SWITCH_CPU_WIDE: switch_event,
}


def word_at(data: bytes, offset: int) -> int:
    return int(WORD.unpack_from(data, offset)[0])


def identifier(data: bytes, has_trailer: bool) -> int:
    """The kernel's id of the descriptor that a record came from, or 0 if it does not say."""
    if HEADER.unpack_from(data)[0] == c.RECORD_SAMPLE:
        return word_at(data, HEADER.size)
    return word_at(data, len(data) - WORD.size) if has_trailer else 0


def size_of_counts(data: bytes, offset: int, read_format: int) -> int:
    times = read_format & (c.FORMAT_TOTAL_TIME_ENABLED | c.FORMAT_TOTAL_TIME_RUNNING)
    words = 1 + (read_format & (c.FORMAT_ID | FORMAT_LOST)).bit_count()
    if read_format & c.FORMAT_GROUP:
        words = 1 + words * word_at(data, offset)
    return WORD.size * (times.bit_count() + words)


def tracepoint_fields(event: Event, raw: bytes) -> dict[str, object]:
    values: dict[str, Any] = event.decode(raw)
    for field in event.fields:
        value = values.get(field.name)
        if isinstance(value, bytes):
            values[field.name] = bytearray(value)
        elif isinstance(value, tuple):
            letter = {2: "h", 4: "i", 8: "q"}[field.size]
            elements = f"={len(value)}{letter if field.is_signed else letter.upper()}"
            values[field.name] = bytearray(struct.pack(elements, *value))
    return values


def sample_values(data: bytes, layout: Layout) -> dict[str, object]:
    parts, names = parts_of(layout.sample_type)
    offset = HEADER.size + WORD.size
    values = dict(zip(names, parts.unpack_from(data, offset), strict=True))
    if not layout.event:
        return values
    offset += parts.size
    if layout.sample_type & c.SAMPLE_READ:
        offset += size_of_counts(data, offset, layout.read_format)
    if layout.sample_type & c.SAMPLE_CALLCHAIN:
        offset += WORD.size * (1 + word_at(data, offset))
    (size,) = struct.unpack_from("=I", data, offset)
    return tracepoint_fields(layout.event, data[offset + 4 : offset + 4 + size]) | values


def sideband_values(data: bytes, layout: Layout, kind: int) -> dict[str, object]:
    values: dict[str, object] = {}
    if layout.has_trailer:
        parts, names = parts_of(layout.sample_type & ~ONLY_IN_SAMPLES)
        trailer = parts.unpack_from(data, len(data) - WORD.size - parts.size)
        values.update(zip(names, trailer, strict=True))
    if kind == c.RECORD_SWITCH:
        own = values.get("sample_pid", -1), values.get("sample_tid", -1)
        return values | {"next_prev_pid": own[0], "next_prev_tid": own[1]}
    body, *names = CLASSES[kind]._body
    values.update(zip(names, struct.unpack_from(f"={body}", data, HEADER.size), strict=True))
    if text := CLASSES[kind]._text:
        start = HEADER.size + struct.calcsize(f"={body}")
        values[text] = os.fsdecode(data[start:].partition(b"\0")[0])
    return values


def decode(data: bytes, layout: Layout) -> Record | None:
    """None for a type of record that has no class."""
    kind, misc, _ = HEADER.unpack_from(data)
    if kind not in CLASSES:
        return None
    record = CLASSES[kind]()
    record.type, record.misc, record.sample_period = kind, misc, layout.period
    is_sample = kind == c.RECORD_SAMPLE
    vars(record).update(
        sample_values(data, layout) if is_sample else sideband_values(data, layout, kind)
    )
    return record
