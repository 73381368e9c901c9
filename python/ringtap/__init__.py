"""Records programs with whole stacks, and reads perf.data files.

    with ringtap.record() as recording:
        work()
    for row in recording.table().rows[:10]:
        print(f"{row.self_percent:6.2f}%  {row.function}")

docs/binding.md is the manual. `ringtap.perf` has the classes of perf's own binding.
"""

from . import _native
from ._columns import Column, Labels
from ._errors import (
    BusyError,
    Error,
    FormatError,
    InvalidError,
    NotFoundError,
    PermissionDeniedError,
    UnsupportedError,
)
from ._model import Cost, Event, Field, FieldValue, Frame, Info, Row, Sample, Table
from ._query import Query
from ._recorder import record
from ._recording import Recording, open

__version__: str = _native.version
__all__ = [
    "BusyError",
    "Column",
    "Cost",
    "Error",
    "Event",
    "Field",
    "FieldValue",
    "FormatError",
    "Frame",
    "Info",
    "InvalidError",
    "Labels",
    "NotFoundError",
    "PermissionDeniedError",
    "Query",
    "Recording",
    "Row",
    "Sample",
    "Table",
    "UnsupportedError",
    "open",
    "record",
]
