"""A thread of PHP 8.2 in which a method has called itself."""

import struct
import sys
from pathlib import Path

AT = 0x200000000000
FUNCTION, CLASS, TEXT, BYTECODE, OUTER, INNER = 0x40, 0x100, 0x120, 0x180, 0x200, 0x270
memory = bytearray(0x2C0)


def put(place, form, *values):
    struct.pack_into("<" + form, memory, place, *values)


put(0, "Q", AT + INNER)
put(FUNCTION, "3Q", 2, AT + TEXT, AT + CLASS)
put(FUNCTION + 76, "IQQ", 2, 4, AT + BYTECODE)
put(FUNCTION + 152, "QI", AT + TEXT, 7)
put(CLASS, "2Q", 0, AT + TEXT)
put(TEXT + 16, "Q4s", 4, b"spin")
put(BYTECODE + 56, "I", 8)
for frame, flags, caller in ((OUTER, 1 << 17, 0), (INNER, 0, AT + OUTER)):
    put(frame, "7Q", AT + BYTECODE + 32, 0, 0, AT + FUNCTION, 0, flags, caller)
Path(sys.argv[1], "recursion").write_bytes(memory)
