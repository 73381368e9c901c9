"""Heaps of V8 12.4 with one function as bytecode, and as the code of each compiler."""

import struct
import sys
from pathlib import Path

HEAP = 0x200000000000
SHARED, SCOPE, SCRIPT, BYTECODE, CODE, STREAM, OTHER = range(200, 207)
heap = bytearray(96)


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def put(data):
    heap.extend(bytes(-len(heap) % 16) + data)
    return HEAP + len(heap) - len(data) + 1


def patch(pointer, offset, value):
    struct.pack_into("<Q", heap, pointer - 1 - HEAP + offset, value)


def new(kind, *fields, tail=b""):
    return put(words(put(words(meta, kind << 32)), *fields) + tail)


def text(characters):
    return new(8, len(characters) << 32, tail=characters)


def array(data):
    return new(OTHER, len(data) << 32, tail=data)


def machine_code(kind, data, positions, notes=0):
    check = b"\x0f\x84\x0a\0\0\0"
    safepoints = struct.pack("<II", 1, 0x91) + bytes(8 * (kind == 11)) + b"\x0c\1\x15\0"
    stream = new(STREAM, 0, notes, 0, tail=check.ljust(24, b"\x90") + safepoints)
    patch(stream, 8, new(CODE, data, array(positions), 0, stream, stream + 31, 24 << 32 | kind))
    return stream + 31


def note(number, inlining):
    return struct.pack(">iH3xiHiH", number, 0x53, inlining, 0x4B, 5, 0x47)


meta = put(words(HEAP + 97, OTHER << 32))
wide = new(32, 3 << 32, tail="x\U0001d4b3".encode("utf-16-le"))
source = new(35, 6 << 32, text(b"a\r\nb\nc\rd\n"), 1 << 32)
script = new(SCRIPT, source, text(b"file:///a%20b.js"), 0, 0, 0, 0, 0, 7 << 32)
scope = new(SCOPE, 0x5000 << 32, 0, 0, 0, 0, new(33, 5 << 32, text(b"a."), wide), 3 << 32)
bytecode = new(BYTECODE, 9 << 32, 0, array(b"\2\4\6\x08"), 0, 0, 0, 0, tail=b"\5\0\0\5\0\6\0\7\0")
shared = new(SHARED, bytecode, scope, 0, script, 0, 0, 0)
inlinings = array(words(4, 0, 1 << 31 | 6, 0xFFFFFFFF))
literals = new(OTHER, 1 << 32, shared | 2)
data = new(OTHER, 10 << 32, 0, 0, literals, 0, 0, 0, shared, 0, inlinings, 16 << 32)
addresses = (
    machine_code(10, bytecode, b"\4\4\4\4\x08"),
    machine_code(11, data, b"", array(note(1, 1) + note(0, 0))),
    machine_code(12, data, b"\2\4\x08\x80\x80\x80\x80\x20"),
)
heap[:96] = words(1, new(OTHER, 0, 0, 0, shared), bytecode, *addresses) + b"\2" * 48
Path(sys.argv[1], "0").write_bytes(heap)
