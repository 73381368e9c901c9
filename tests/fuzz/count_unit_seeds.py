"""Seeds for count_unit.c: what Linux gives for energy and for memory traffic."""

import sys
from pathlib import Path

SEEDS = [b"\x002.3283064365386962890625e-10\n", b"\x0064\n", b"\x01Joules\n", b"\x021\n", b"\x031"]

for number, seed in enumerate(SEEDS):
    Path(sys.argv[1], str(number)).write_bytes(seed)
