"""Columns: choosing what the extension fills them with, and what it hands back."""

from collections.abc import Iterator, Sequence
from typing import Any, Generic, TypeVar

from . import _native
from ._errors import InvalidError, NotFoundError
from ._model import STACK_STATUSES, Event

Value = TypeVar("Value")

OF_EVERY_SAMPLE = (
    *("event", "time", "pid", "tid", "cpu", "comm", "period", "ip", "address", "is_wait"),
    *("stack_status", "stack", "raw", "function", "binary", "text"),
    *("interval", "interval_state", "interval_error"),
)
USUAL = ("event", "time", "pid", "tid", "cpu", "comm", "period")
FIELD_PREFIX = "fields."


class Labels(Generic[Value]):
    """A column whose values repeat. Row `i` is `values[codes[i]]`, and `codes` is a buffer."""

    def __init__(self, codes: memoryview, values: Sequence[Value]) -> None:
        self.codes = codes
        self.values = values

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, row: int) -> Value:
        return self.values[self.codes[row]]

    def __iter__(self) -> Iterator[Value]:
        return map(self.values.__getitem__, self.codes)

    def __repr__(self) -> str:
        return f"<ringtap.Labels: {len(self)} rows of {len(self.values)} values>"


Column = memoryview | Labels[Any]


def plan(name: str, events: Sequence[Event], chosen: Sequence[str]) -> "_native.Plan":
    """`chosen` is the query's names of events. Only those events need to agree on a field."""
    if name in OF_EVERY_SAMPLE:
        return name, ()
    wanted = name.removeprefix(FIELD_PREFIX)
    named = [e for e in events if any(f"{e.name}:".startswith(f"{n}:") for n in chosen)] or events
    places: list[tuple[_native.Schema, int] | None] = [None] * len(events)
    found = []
    for number, event in enumerate(events):
        for index, field in enumerate(event.fields if event in named else ()):
            if field.name == wanted:
                places[number] = event._schema, index
                found.append(field)
    if not found:
        fields = (field.name for event in named for field in event.fields if not field.is_common)
        spelt = (FIELD_PREFIX * (field in OF_EVERY_SAMPLE) + field for field in fields)
        known = dict.fromkeys((*OF_EVERY_SAMPLE, *spelt))
        raise NotFoundError(f"there is no column {name!r}", f"choose from {', '.join(known)}")
    if all(field.kind == "number" for field in found):
        is_signed = any(field.is_signed for field in found)
        return "signed field" if is_signed else "unsigned field", tuple(places)
    if len({(f.kind, f.size, f.is_signed and f.size > 1) for f in found}) > 1:
        raise InvalidError(
            f"the events' fields named {wanted!r} differ in type",
            "choose one event with Query(event=...)",
        )
    return "other field", tuple(places)


def from_library(name: str, filled: "_native.Filled", events: Sequence[Event]) -> Column:
    array, cell_format, values = filled
    cells = memoryview(array).cast(cell_format)
    if name == "event":
        return Labels(cells, [event.name for event in events])
    if name == "stack_status":
        return Labels(cells, STACK_STATUSES)
    return cells if values is None else Labels(cells, values)
