"""Perf maps, and jitdumps in both byte orders and by both clocks."""

import itertools
import struct
import sys
from pathlib import Path

V8 = 0xDEADBEEF


def jitdump(order, flags, padding):
    def record(kind, *words, text=b""):
        size = 8 + 8 * len(words) + len(text)
        return struct.pack(f"{order}II{len(words)}Q", kind, size, *words) + text

    lines = struct.pack(f"{order}QII5sQII2s", 0x120, 3, 0, b"a.js", 0x130, 4, 0, b"\xff")
    return (
        struct.pack(f"{order}6I2Q", 0x4A695444, 1, 40, 62, padding, 1, 1, flags)
        + record(0, 10, 0, 0x100, 0x100, 0x40, 7, text=b"old\0\xc3")
        + record(2, 15, 0x120, 2, text=lines)
        + record(1, 20, 0, 0x500, 0x100, 0x500, 0x40, 7)
        + record(0, 30, 0, 0x120, 0x120, 0x40, 8, text=b"JS:*new /a.j:1:2\0\xc3")
    )


SEEDS = (
    b"100 100 wide\n140 10 Lazy: f (a.js)\n140 8 again\n",
    b"\xef\xbb\xbf0x100\t0X10 one \r\n\r\n# nonsense\nfffffffffffffff0 8 last",
    *itertools.starmap(jitdump, itertools.product("<>", (0, 1), (0, V8))),
)
for number, seed in enumerate(SEEDS):
    Path(sys.argv[1], str(number)).write_bytes(seed)
