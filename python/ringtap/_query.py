"""Queries, and their translation into the library's clauses."""

import operator
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal, SupportsIndex

from . import _native
from ._errors import InvalidError, choose, log

Names = str | Sequence[str]
Numbers = int | range | Sequence[int | range]

# By enum ringtap_clause.
NUMBER_CLAUSES = {"time": 0, "pid": 2, "tid": 3, "cpu": 4}
NAME_CLAUSES = {
    "event": 1,
    "comm": 5,
    "binary": 6,
    "function": 7,
    "focus": 8,
    "ignore": 9,
    "fold": 10,
}
# By enum ringtap_measure_kind and enum ringtap_interval_kind.
VIEWS = {
    "cpu": (1, 0),
    "waiting": (2, 0),
    "wall": (3, 0),
    "syscalls": (0, 1),
    "cpu-waits": (0, 2),
    "locks": (0, 3),
    "vm-exits": (0, 4),
}


@dataclass(frozen=True, kw_only=True)
class Query:
    """Which samples count, and what they weigh.

    A sample must pass every clause that is given, and passes one by matching any of its values.
    `time` is in nanoseconds. `binary` and `function` test where the sample was taken. `focus` keeps
    the stacks through a function, `ignore` drops them, and `fold` drops only its frames: these take
    text or regular expressions. `view` chooses the time of a recording with waits, or a kind
    of interval, and `weight` makes a tracepoint's samples weigh that field.
    """

    event: Names | None = None
    time: range | Sequence[range] | None = None
    pid: Numbers | None = None
    tid: Numbers | None = None
    cpu: Numbers | None = None
    comm: Names | None = None
    binary: Names | None = None
    function: Names | None = None
    focus: Names | None = None
    ignore: Names | None = None
    fold: Names | None = None
    view: Literal["cpu", "waiting", "wall", "syscalls", "cpu-waits", "locks", "vm-exits"] | None = (
        None
    )
    weight: str | None = None


def listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def values_of(query: Query, clause: str) -> list[object]:
    given = getattr(query, clause)
    if given is None:
        return []
    values = [given] if isinstance(given, str | range) or not hasattr(given, "__len__") else given
    if not len(values):
        raise InvalidError(f"the query's `{clause}` is empty", "give it a value, or leave it out")
    return list(values)


def names_of(query: Query, clause: str) -> Iterator[str]:
    for value in values_of(query, clause):
        if not isinstance(value, str):
            raise TypeError(f"the query's `{clause}` takes text, not {value!r}")
        yield value


def ranges_of(query: Query, clause: str) -> Iterator[range]:
    for value in values_of(query, clause):
        if clause == "time" and not isinstance(value, range):
            raise TypeError(f"the query's `time` takes range(start, stop), not {value!r}")
        if not isinstance(value, range | SupportsIndex):
            raise TypeError(f"the query's `{clause}` takes integers and ranges, not {value!r}")
        span = value if isinstance(value, range) else range(value, operator.index(value) + 1)
        if span.step != 1 or not 0 <= span.start < span.stop <= 2**64:
            raise InvalidError(
                f"the query's `{clause}` cannot be {value!r}",
                "give numbers from 0 up, and ranges that have no step and are not empty",
            )
        yield span


def apply(query: Query, reader: "_native.Reader") -> None:
    for clause, number in NAME_CLAUSES.items():
        for name in names_of(query, clause):
            _native.add_name(reader, number, os.fsencode(name))
    for clause, number in NUMBER_CLAUSES.items():
        for span in ranges_of(query, clause):
            _native.add_range(reader, number, span.start, span.stop - 1)
    view = (0, 0) if query.view is None else choose("view", query.view, VIEWS)
    _native.set_measure(reader, *view, query.weight)


def warn_of_misses(reader: "_native.Reader") -> None:
    for clause, number in (NUMBER_CLAUSES | NAME_CLAUSES).items():
        examples = _native.miss(reader, number)
        if examples is not None:
            found = f"; the samples have {', '.join(examples)}" if examples else ""
            log(f"the query's `{clause}` matches no sample{found}", True)
