"""Recordings. The library gives each record once, so every question opens the file anew."""

import os
import stat
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal

from . import _columns, _native, _pandas, _query, _tables
from ._columns import Column, Labels
from ._errors import BusyError, InvalidError, choose, log
from ._model import Cost, Event, Info, Sample, Table, event_from_library
from ._query import Names, Query, listed

StrPath = str | os.PathLike[str]
Format = Literal["folded", "svg", "html", "pprof", "firefox"]

EVERYTHING = Query()
USUAL_KEYS = ("binary", "function")
BATCH = 4096  # samples
# By enum ringtap_export_format.
FORMATS = {"folded": 0, "svg": 1, "html": 2, "pprof": 3, "firefox": 4}
ENDINGS = {
    **dict.fromkeys((".folded", ".collapsed", ".txt"), "folded"),
    **dict.fromkeys((".pb.gz", ".pprof"), "pprof"),
    **dict.fromkeys((".json", ".json.gz"), "firefox"),
    ".svg": "svg",
    ".html": "html",
}


def identity(path: str) -> tuple[int, int] | None:
    """What tells a file or folder from a later one at its path. None for a pipe."""
    try:
        status = None if path == "-" else os.stat(path)
    except OSError:
        return 0, 0  # The library explains why it cannot be opened.
    if status and (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
        return status.st_dev, status.st_ino
    return None


def add_events(reader: "_native.Reader", events: list[Event]) -> list[Event]:
    """Brings the list up to date: a pipe can describe more events at any time."""
    while described := _native.describe_event(reader, len(events)):
        events.append(event_from_library(*described))
    return events


def format_of(path: str) -> str:
    for ending, name in ENDINGS.items():
        if path.lower().endswith(ending):
            return name
    raise InvalidError(
        f"the name {path!r} does not say which format to write",
        f"give `format`, or end the name in one of {', '.join(ENDINGS)}",
    )


class Recording:
    """A perf.data file, from open() or record(). Any number of threads may read it at once.

    `returncode` is that of a recorded command, as in subprocess, and otherwise None.
    """

    def __init__(
        self,
        path: StrPath,
        inline: bool = True,
        source_lines: bool = False,
        symfs: StrPath | None = None,
    ) -> None:
        self.path = "-" if path == "-" else str(Path(path).absolute())
        self.returncode: int | None = None
        self._inline = inline
        self._source_lines = source_lines
        self._symfs = None if symfs is None else os.path.abspath(symfs)
        self._state: Literal["unwritten", "open", "closed"] = "unwritten"
        self._identity: tuple[int, int] | None = None
        # The first reader keeps a file's inode from being reused, and is a pipe's only reader.
        self._first: list[_native.Reader] = []
        self._events: list[Event] = []
        self._info: Info | None = None

    def _open(self) -> "Recording":
        self._identity = identity(self.path)
        self._first = [self._new_reader(self._source_lines)]
        add_events(self._first[0], self._events)
        self._state = "open"
        return self

    def _new_reader(self, source_lines: bool) -> "_native.Reader":
        return _native.open_reader(os.fsencode(self.path), self._inline, source_lines, self._symfs)

    def _check_state(self) -> None:
        if self._state == "unwritten":
            raise BusyError(f"{self.path} is still being recorded", "read it after the with block")
        if self._state == "closed":
            raise InvalidError(f"{self.path} has been closed", "open it again")

    def _begin(self, query: Query, needs_lines: bool = False) -> "_native.Reader":
        self._check_state()
        if not isinstance(query, Query):
            raise TypeError(f"`query` takes a ringtap.Query, not {query!r}")
        if self._identity is None:
            reader = self._take_pipe(needs_lines)
        else:
            reader = self._new_reader(self._source_lines or needs_lines)
            if identity(self.path) != self._identity:
                raise InvalidError(
                    f"{self.path} has been replaced since it was opened",
                    "give each recording its own `path`",
                )
        _query.apply(query, reader)
        return reader

    def _take_pipe(self, needs_lines: bool) -> "_native.Reader":
        if needs_lines and not self._source_lines:
            raise InvalidError(f"{self.path} has no source lines", "open it with `source_lines`")
        try:
            return self._first.pop()
        except IndexError:
            raise InvalidError(
                f"{self.path} is a pipe, which can be read only once", "save it to a file first"
            ) from None

    def _end(self, reader: "_native.Reader") -> Info:
        _query.warn_of_misses(reader)
        if self._info is None:
            facts, warnings = _native.describe(reader)
            texts = tuple(f"{label}: {text}" for _, label, text in warnings)
            self._info = Info(**facts, warnings=texts)
            for text in texts:
                log(f"{self.path}: {text}", True)
        return self._info

    def close(self) -> None:
        """Closes the file. A question that is under way goes on to its end."""
        self._state = "closed"
        self._first = []

    def __enter__(self) -> "Recording":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"<ringtap.Recording {self.path!r}>"

    @property
    def events(self) -> tuple[Event, ...]:
        self._check_state()
        return tuple(self._events)

    def info(self) -> Info:
        """Reads the file to its end, unless an earlier question has."""
        if self._info is not None:
            return self._info
        reader = self._begin(EVERYTHING)
        _native.skip_to_end(reader)
        return self._end(reader)

    def __iter__(self) -> Iterator[Sample]:
        return self.samples()

    def samples(self, query: Query = EVERYTHING) -> Iterator[Sample]:
        """The samples in time order, except that a wait comes when it ends."""
        return self._batches(self._begin(query))

    def _batches(self, reader: "_native.Reader") -> Iterator[Sample]:
        names = Sample.__match_args__
        plans = tuple(_columns.plan(name, (), ()) for name in names)
        events = list(self._events)
        while True:
            filled = _native.read_columns(reader, plans, BATCH)
            add_events(reader, events)
            numbers, *others = (
                _columns.from_library(name, column, events)
                for name, column in zip(names, filled, strict=True)
            )
            assert isinstance(numbers, Labels)
            yield from map(Sample, Labels(numbers.codes, events), *others)
            if len(numbers) < BATCH:
                break
        self._end(reader)

    def columns(self, *names: str, query: Query = EVERYTHING) -> dict[str, Column]:
        """One column for each name, with a row for each sample.

        A name is an attribute of Sample, "function", "binary", "text", or a tracepoint's field,
        which may be written "fields.NAME". Numbers come as a memoryview, and the rest as Labels.
        """
        events = list(self.events)
        names = names or _columns.USUAL
        for name in names:
            if not isinstance(name, str):
                raise TypeError(f"each column's name is an argument of its own, not {name!r}")
        chosen = list(_query.names_of(query, "event")) if isinstance(query, Query) else []
        plans = tuple(_columns.plan(name, events, chosen) for name in names)
        reader = self._begin(query)
        filled = _native.read_columns(reader, plans, sys.maxsize)
        add_events(reader, events)
        self._end(reader)
        return {
            name: _columns.from_library(name, column, events)
            for name, column in zip(names, filled, strict=True)
        }

    def dataframe(self, *names: str, query: Query = EVERYTHING) -> Any:
        """The same as a pandas.DataFrame, in which Labels are categorical."""
        return _pandas.dataframe(self.columns(*names, query=query))

    def tables(
        self, by: Names = USUAL_KEYS, *, query: Query = EVERYTHING, all_frames: bool = False
    ) -> list[Table]:
        """The tables of `ringtap report`: one for each event that has samples.

        `by` takes "comm", "pid", "tid", "cpu", "binary", "function" and "line". Inlined library
        code counts as the function around it, unless `all_frames` is set.
        """
        keys = listed(by)
        _tables.key_set(keys)
        reader = self._begin(query, needs_lines="line" in keys)
        tables = _tables.read_tables(reader, keys, all_frames)
        self._end(reader)
        return tables

    def table(
        self, by: Names = USUAL_KEYS, *, query: Query = EVERYTHING, all_frames: bool = False
    ) -> Table:
        """The only one of tables(). It has no rows if no sample passes the query."""
        tables = self.tables(by, query=query, all_frames=all_frames)
        if len(tables) > 1:
            raise InvalidError(
                f"there is a table for each of {', '.join(table.event for table in tables)}",
                "choose one with Query(event=...), or call tables()",
            )
        return tables[0] if tables else Table("", "count", "events", Cost(0, 0), [])

    def export(
        self,
        path: StrPath,
        format: Format | None = None,
        *,
        query: Query = EVERYTHING,
        title: str | None = None,
    ) -> None:
        """Writes the first event that has samples, as `ringtap export` does. HTML holds them all.

        By default the format follows the ending of the name.
        """
        name = os.fsdecode(path)
        number = choose("format", format or format_of(name), FORMATS)
        gzip = number == FORMATS["pprof"] or name.lower().endswith(".gz")
        reader = self._begin(query)
        _native.export(reader, os.fsencode(name), number, gzip, title)
        self._end(reader)


def open(
    path: StrPath = "perf.data",
    *,
    inline: bool = True,
    source_lines: bool = False,
    symfs: StrPath | None = None,
) -> Recording:
    """Opens a recording of ringtap's or perf's: a file, a folder, a pipe, or "-" for stdin.

    `inline` gives inlined functions frames of their own, and `source_lines` gives frames a file and
    a line. `symfs` stands for / when binaries are looked for.
    """
    return Recording(path, inline, source_lines, symfs)._open()
