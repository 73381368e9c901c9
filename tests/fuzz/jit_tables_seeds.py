"""A jitdump in which a function with an unwind table is replaced by one without."""

import struct
import sys
from pathlib import Path

COMMON = struct.pack("<II", 20, 0) + b"\1zR\0\1\x78\x10\1\x1b\x0c\7\x08\x90\1\0\0"
TABLE = COMMON + struct.pack("<IIiI4sI", 16, 28, -96, 64, b"\0\x46\x0e\x10", 0)


def record(kind, *words, text):
    return struct.pack(f"<II{len(words)}Q", kind, 8 + 8 * len(words) + len(text), *words) + text


Path(sys.argv[1], "0").write_bytes(
    struct.pack("<6I2Q", 0x4A695444, 1, 40, 62, 0, 1, 1, 0)
    + record(4, 10, len(TABLE), 0, 0, text=TABLE)
    + record(0, 10, 0, 0x100, 0x100, 0x40, 7, text=b"old\0")
    + record(0, 15, 0, 0x120, 0x120, 0x40, 8, text=b"new\0")
)
