"""Small tables in each of Go's layouts. go_table.c describes the first byte."""

import itertools
import struct
import sys
from pathlib import Path

GO_1_16, GO_1_18, GO_1_20 = 0xFFFFFFFA, 0xFFFFFFF0, 0xFFFFFFF1
TEXT, TABLE, FUNCTION_SIZE = 0x401000, 0x500000, 0x50
FUNCTIONS = {b"main.one": 0, b"runtime.goexit": 1, b"runtime.systemstack": 2}  # With their flags.
FRAME_SIZES, FILES, LINES = 1, 6, 9
PROGRAMS = bytes((0, 2, 0x10, 48, 0x40, 0, 2, 0x50, 0, 22, 0x08, 3, 0x48, 0))


def table(magic, word, order, text):
    field, base = (word, TEXT) if magic == GO_1_16 else ("I", 0)
    names = b"\0".join(FUNCTIONS) + b"\0"
    index_size = struct.calcsize(order + field) * (2 * len(FUNCTIONS) + 1)
    index, details = [], b""
    for number, (name, flags) in enumerate(FUNCTIONS.items()):
        index += [base + number * FUNCTION_SIZE, index_size + len(details)]
        fields = (index[-2], names.index(name), 0, 0, FRAME_SIZES, FILES, LINES, 3, 0)
        details += struct.pack(f"{order}{field}8I", *fields) + bytes(4 * (magic == GO_1_20))
        details += struct.pack(f"{order}xBxB7I", flags, 4, 0, 0, FILES, 0, 0, 0, 0)
    index.append(base + len(FUNCTIONS) * FUNCTION_SIZE)
    functions = struct.pack(f"{order}{len(index)}{field}", *index) + details
    parts = (names, bytes(4), b"a.go\0", PROGRAMS, functions)
    offsets = itertools.accumulate(map(len, parts[:-1]), initial=72)
    words = (len(FUNCTIONS), 1, *([] if magic == GO_1_16 else [text]), *offsets)
    size = struct.calcsize(word)
    header = struct.pack(f"{order}IxxBB{len(words)}{word}", magic, 1, size, *words)
    return header.ljust(72, b"\0") + b"".join(parts)


def with_module(magic):
    """The runtime's moduledata follows the table, and before it the one inlined call."""
    start = table(magic, "Q", "<", 0)
    start += bytes(-len(start) % 8)
    end = TEXT + len(FUNCTIONS) * FUNCTION_SIZE
    words = (TABLE, TABLE + 72, *[0] * 18, TEXT, end, TEXT, *[TABLE + len(start)] * 18)
    return start + bytes(24) + struct.pack(f"<{len(words)}Q", *words)


SEEDS = (
    *(b"\0" + with_module(magic) for magic in (GO_1_18, GO_1_20)),
    *(b"\0" + table(m, w, "<", TEXT) for m in (GO_1_16, GO_1_18, GO_1_20) for w in "IQ"),
    b"\1" + table(GO_1_20, "Q", ">", TEXT),
    b"\2" + bytes(16) + table(GO_1_20, "Q", "<", 0),
)
for number, seed in enumerate(SEEDS):
    Path(sys.argv[1], str(number)).write_bytes(seed)
