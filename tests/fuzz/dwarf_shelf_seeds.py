"""Units of both widths, on either side of what is read of each at first; a line table; ranges."""

import struct
import sys
from pathlib import Path

narrow = [struct.pack("<I", size) + b"u" * size for size in (8, 9000, 20, 4092, 8188)]
wide = struct.pack("<IQ", 2**32 - 1, 10_000) + b"w" * 10_000
Path(sys.argv[1], "narrow").write_bytes(b"".join(narrow))
Path(sys.argv[1], "wide").write_bytes(wide + narrow[0])
Path(sys.argv[1], "lines").write_bytes(struct.pack("<IHBBI", 40, 5, 8, 0, 20) + bytes(32))
sets = (struct.pack("<IHIBB4x4Q", 44, 2, unit, 8, 0, 4096, 16, 0, 0) for unit in (0, 9, 30))
Path(sys.argv[1], "ranges").write_bytes(b"".join(sets))
