"""Tables: their keys, and their rows as the extension hands them back."""

from collections.abc import Collection

from . import _native
from ._errors import InvalidError, choose
from ._model import Cost, Row, Table

# By enum ringtap_key.
KEYS = {"comm": 1, "pid": 2, "tid": 4, "cpu": 8, "binary": 16, "function": 32, "line": 64}


def key_set(keys: Collection[str]) -> int:
    if not keys:
        raise InvalidError("`by` is empty", f"choose from {', '.join(KEYS)}")
    return sum(choose("key of a table", key, KEYS) for key in set(keys))


def row_from_library(row: "_native.Row", keys: Collection[str], whole: Cost) -> Row:
    """In a table, a frame's symbol is its function, with what sets that apart from namesakes."""
    own, total, comm, pid, tid, cpu, frame = row
    return Row(
        self_cost=Cost(*own),
        total_cost=Cost(*total),
        self_percent=Cost(*own).percent_of(whole),
        total_percent=Cost(*total).percent_of(whole),
        comm=comm,
        pid=pid if "pid" in keys else None,
        tid=tid if "tid" in keys else None,
        cpu=cpu if "cpu" in keys else None,
        binary=frame.binary if "binary" in keys else None,
        function=frame.symbol if "function" in keys else None,
        file=frame.file if "line" in keys else None,
        line=frame.line if "line" in keys else None,
    )


def read_tables(reader: "_native.Reader", keys: Collection[str], all_frames: bool) -> list[Table]:
    tables = []
    for event, measure, unit, cost, rows in _native.read_tables(reader, key_set(keys), all_frames):
        whole = Cost(*cost)
        made = [row_from_library(row, keys, whole) for row in rows]
        tables.append(Table(event, measure, unit, whole, made))
    return tables
