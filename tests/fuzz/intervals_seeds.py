"""Seeds for intervals.c: for each kind of interval, its events at random."""

import random
import sys
from pathlib import Path

from traced import Trace

KINDS = [
    ("raw_", "sched:sched_process"),
    ("sched:sched_s", "sched:sched_w"),
    ("sys", "lock"),
    ("kvm",),
]
# Calls that change descriptors, flags, ids of threads and errors.
VALUES = [0, 1, 2, 3, 7, 8, 9, 16, 32, 33, 56, 59, 72, 257, 292, 436, -1, -2, -100]
chance = random.Random(1)

for number, prefixes in enumerate(KINDS * 3):
    trace = Trace(*prefixes)
    trace.thread(7, "one")
    trace.thread(8, "other")
    for time in range(100, 6000, 100):
        tid, event = chance.choice([0, 7, 8]), chance.choice(trace.names)
        trace.hit(time, tid, event, *chance.choices(VALUES, k=4), cpu=chance.randrange(2))
        if chance.random() < 0.1:
            chance.choice([trace.lost, trace.span, trace.exit])(time, chance.choice([1, 5, 7]))
    Path(sys.argv[1], str(number)).write_bytes(trace.data())
