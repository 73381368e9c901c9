"""A small ReadyToRun image for each processor, with methods of every kind of entry point."""

import struct
import sys
from pathlib import Path

LINUX_X86_64, LINUX_ARM64 = 0xFD1D, 0xD11D
HEADERS_SIZE, TEXT, PIECE_SIZE, PIECES = 0x180, 0x10180, 16, 6
STRINGS = b"\0Shop\0Till\0Drawer`1\0Count\0Open\0List`1\0"
# (), and (Int32[,], ref !!0, a function pointer).
BLOBS = b"\0\3\x20\0\1" + bytes(
    (17, 0x30, 1, 3, 1, 0x14, 8, 2, 0, 0, 0x10, 0x1E, 0, 0x1B, 0, 1, 1, 8)
)


def text(word):
    return STRINGS.index(word.encode() + b"\0")


def metadata():
    rows = {
        0x01: [struct.pack("<3H", 0, text("List`1"), text("Shop"))],
        0x02: [
            struct.pack("<I5H", 0, text("Till"), text("Shop"), 0, 1, 1),
            struct.pack("<I5H", 0, text("Drawer`1"), 0, 0, 1, 2),
        ],
        0x06: [
            struct.pack("<I5H", 0, 0, 0, text("Count"), 1, 1),
            struct.pack("<I5H", 0, 0, 0, text("Open"), 5, 1),
        ],
        0x0A: [struct.pack("<3H", 9, text("Count"), 1)],
        0x29: [struct.pack("<2H", 2, 1)],
    }
    tables = struct.pack(f"<8xQ8x{len(rows)}I", sum(1 << n for n in rows), *map(len, rows.values()))
    tables += b"".join(b"".join(table) for table in rows.values())
    streams = {b"#~\0\0": tables, b"#Strings\0\0\0\0": STRINGS, b"#Blob\0\0\0": BLOBS}
    root, offset = struct.pack("<4s8xI4s2xH", b"BSJB", 4, b"v4", len(streams)), 72
    for name, stream in streams.items():
        root += struct.pack("<II", offset, len(stream)) + name
        offset += len(stream)
    return root + b"".join(streams.values())


def instances():
    """One bucket. Each signature ends with its entry point."""
    signatures = (
        bytes((0x44, 0x15, 0x12, 2 << 2, 1, 0x3E, 2, 1, 0x1D, 8, 2 << 2)),
        bytes((0x80, 0xD0, 1, 0x15, 0x12, 1 << 2 | 1, 1, 0x3F, 0, 0x11, 1 << 2, 1, 3 << 2)),
        bytes((0x40, 0x3F, 7, 0x12, 1 << 2, 1, 4 << 2)),
    )
    items, distance = b"", 2 * len(signatures) - 1
    for signature in signatures:
        items += bytes((0, distance << 1))
        distance += len(signature) - 2
    return bytes((0, 2, 2 + len(items))) + items + b"".join(signatures)


def image(machine):
    body = bytearray(PIECE_SIZE * PIECES)

    def place(data):
        body.extend(data)
        return TEXT + len(body) - len(data), len(data)

    starts = range(TEXT, TEXT + len(body), PIECE_SIZE)
    if machine == LINUX_X86_64:
        pieces = [struct.pack("<3I", start, start + PIECE_SIZE, 0) for start in starts]
    else:
        unwind, _ = place(struct.pack("<I", PIECE_SIZE // 4))
        pieces = [struct.pack("<2I", s, unwind if s % 32 else PIECE_SIZE | 1) for s in starts]
    functions, tables = place(b"".join(pieces)), place(metadata())
    clause, size = place(struct.pack("<6I", 1, 0, 4, PIECE_SIZE, 2 * PIECE_SIZE, PIECE_SIZE))
    sections = {
        103: place(bytes((1 << 3, 1, 2, 2, 2, 2, 0))),
        104: place(struct.pack("<4I", TEXT, clause, 0xFFFFFFFF, clause + size)),
        106: place(bytes(8)),
        109: place(instances()),
        112: tables,
    }
    header = struct.pack("<4sHH4xI", b"RTR", 16, 0, len(sections))
    header += b"".join(struct.pack("<3I", kind, *where) for kind, where in sections.items())
    cli = place(struct.pack("<8x2I48x2I", *tables, *place(header)))
    headers = struct.pack("<2s58xI4sHH12xH2x", b"MZ", 64, b"PE", machine, 1, 240)
    headers += struct.pack("<H134x2I80x2I8x", 0x20B, *functions, *cli)
    headers += struct.pack("<8x4I12xI", len(body), TEXT, len(body), HEADERS_SIZE, 0x60000020)
    return headers.ljust(HEADERS_SIZE, b"\0") + body


for number, machine in enumerate((LINUX_X86_64, LINUX_ARM64)):
    Path(sys.argv[1], str(number)).write_bytes(image(machine))
