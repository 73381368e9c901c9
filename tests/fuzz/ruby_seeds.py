"""A thread of Ruby 3.4 in which a method has called itself."""

import struct
import sys
from pathlib import Path

AT = 0x200000000000
SEQUENCE, BODY, TEXT, PATHS, LINES, INDEX, FRAMES = 0x40, 0x80, 0x140, 0x180, 0x1C0, 0x200, 0x300
BYTECODE, FRAME_SIZE = AT + 0x1000, 56
memory = bytearray(FRAMES + 3 * FRAME_SIZE)


def put(place, form, *values):
    struct.pack_into("<" + form, memory, place, *values)


put(0, "3Q", AT, len(memory) // 8, AT + FRAMES)
put(SEQUENCE, "3Q", 0x701A, 0, AT + BODY)
put(BODY, "IIQ", 1, 100, BYTECODE)
put(BODY + 64, "3QI", AT + PATHS, 0, AT + TEXT, 7)
put(BODY + 112, "4Q", AT + LINES, 0, 2, AT + INDEX)
put(TEXT, "3Q4s", 0x05, 0, 4, b"spin")
put(PATHS, "3Q", 0x2007, 0, AT + TEXT)
put(LINES, "4I", 8, 0, 0, 9)
put(INDEX, "Q40xI12xQ", 0x4081, 1, 1)
for depth, offset in enumerate((16, 640)):
    put(FRAMES + depth * FRAME_SIZE, "5Q", BYTECODE + offset, 0, AT + SEQUENCE, 0, AT + TEXT)
Path(sys.argv[1], "recursion").write_bytes(memory)
