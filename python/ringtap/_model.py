"""The values that a recording gives. They hold no resources, and outlive it."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from . import _native

FieldValue = int | str | bytes | tuple[int, ...]

# By their enums in the C API.
FIELD_KINDS: tuple[Literal["number", "text", "array"], ...] = ("number", "text", "array")
FRAME_KINDS = ("native", "kernel", "inlined", "generated", "interpreted", "state")
STACK_STATUSES = ("none", "whole", "joined", "cut", "unchecked")


class Frame(NamedTuple):
    """`function` has no parameters and no clone's suffix, such as .cold. `symbol` may have both.

    `file` and `line` are None if unknown. `offset` is in the binary's file.
    """

    function: str
    symbol: str
    binary: str
    path: str
    file: str | None
    line: int | None
    offset: int
    kind: str


def frame_from_library(
    function: str,
    symbol: str,
    binary: str,
    path: str,
    file: str | None,
    line: int,
    offset: int,
    kind: int,
) -> Frame:
    return Frame(function, symbol, binary, path, file, line or None, offset, FRAME_KINDS[kind])


class Field(NamedTuple):
    """A field of a tracepoint. `size` is that of the number or of one element, in bytes."""

    name: str
    type: str
    kind: Literal["number", "text", "array"]
    size: int
    is_signed: bool
    is_common: bool


@dataclass(frozen=True, slots=True)
class Event:
    """An event of a recording. Only a tracepoint has `fields`."""

    name: str
    fields: tuple[Field, ...] = field(repr=False)
    _schema: "_native.Schema" = field(repr=False, compare=False)

    def decode(self, raw: bytes) -> dict[str, FieldValue]:
        """The values in a sample's raw bytes, less any that a damaged sample lacks."""
        values = zip(self.fields, _native.decode_fields(self._schema, raw), strict=True)
        return {field.name: value for field, value in values if value is not None}


def event_from_library(name: str, described: "_native.Described") -> Event:
    schema, rows = described
    fields = tuple(Field(row[0], row[1], FIELD_KINDS[row[2]], *row[3:]) for row in rows)
    return Event(name, fields, schema)


@dataclass(slots=True)
class Sample:
    """Times are in nanoseconds. `pid`, `tid` and `cpu` are -1 if they were not recorded.

    `period` is the sample's weight. With `is_wait`, its thread was off the CPU for that long.
    `stack` has the innermost frame first, and is never empty. The last three are empty unless the
    query's view is of intervals: a name such as "fsync"; "whole", "no_start", "no_end" or "open";
    and a failed call's errno, such as "ENOENT".
    """

    event: Event
    time: int
    pid: int
    tid: int
    cpu: int
    comm: str
    period: int
    ip: int
    address: int
    is_wait: bool
    stack_status: str
    stack: tuple[Frame, ...] = field(repr=False)
    raw: bytes = field(repr=False)
    interval: str = field(repr=False)
    interval_state: str = field(repr=False)
    interval_error: str = field(repr=False)

    @property
    def fields(self) -> dict[str, FieldValue]:
        """A tracepoint's fields by name, decoded on each use."""
        return self.event.decode(self.raw)


class Cost(NamedTuple):
    samples: int
    weight: int

    def percent_of(self, whole: "Cost") -> float:
        """By weight, or by samples if the whole weighs nothing."""
        if whole.weight:
            return 100 * self.weight / whole.weight
        return 100 * self.samples / whole.samples if whole.samples else 0.0


@dataclass(frozen=True, slots=True, kw_only=True)
class Row:
    """`self_cost` is of the samples that were taken here, and `total_cost` includes callees.

    What the table's keys do not cover is None.
    """

    self_cost: Cost
    total_cost: Cost
    self_percent: float
    total_percent: float
    comm: str | None
    pid: int | None
    tid: int | None
    cpu: int | None
    binary: str | None
    function: str | None
    file: str | None
    line: int | None


@dataclass(frozen=True, slots=True)
class Table:
    """The sums of one event, heaviest first. Weights are of `measure`, in `unit`."""

    event: str
    measure: str
    unit: str
    cost: Cost
    rows: list[Row] = field(repr=False)


@dataclass(frozen=True, slots=True, kw_only=True)
class Info:
    """What `ringtap info` shows. Times are in nanoseconds, and text that the file lacks is None."""

    writer: str | None
    command_line: str | None
    hostname: str | None
    kernel: str | None
    architecture: str | None
    finished: bool
    first_time: int
    last_time: int
    elapsed: int
    samples: int
    lost: int
    dropped: int
    whole: int
    joined: int
    cut: int
    warnings: tuple[str, ...]
