"""An index of two units in each version. The wanted unit's first slot holds the other."""

import struct
import sys
from pathlib import Path

for version in (2, 5):
    header = struct.pack("<Q4I", 4, version, 4, 2, 4)
    slots = struct.pack("<4Q4I", 8, 4, 0, 0, 1, 2, 0, 0)
    table = struct.pack("<20I", 1, 3, 6, 8, *[0] * 4, *[16] * 12)
    Path(sys.argv[1], str(version)).write_bytes(header + slots + table)
