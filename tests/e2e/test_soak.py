"""A recorder that rotates, under a churn of processes, threads, binaries and JITs, stays level.

RINGTAP_SOAK=600 makes it last for ten minutes; with pytest's -s it prints its readings.
"""

import os
import socket
import struct
import time
from itertools import pairwise
from pathlib import Path

import pytest
from harness import TIMEOUT, Recording, finish, hear, preloading, recorder, tell, workload
from test_scale import REUSE_MEMORY, heap_size

SECONDS = float(os.environ.get("RINGTAP_SOAK", "0"))
RESIDENT_SETTLES = 120  # Seconds. Resident memory follows the heap's peaks, and so settles late.
ROUNDS = 40  # At least.
MOST_RESTS = 50
STRETCHES = 10
REST_EVERY = 8  # Rounds.
LEAK = 500  # Bytes a round.
ROUND = """
    {churn} commands 40; {churn} threads 200; {churn} jits 40
    # Without a build id, each copy is a new binary.
    cp {spin} spin-$n; ./spin-$n 20; rm spin-$n
    {jit} 'map=%1$lx 10 first' load=first run=1,a & wait; rm /tmp/perf-$!.map jit-$!.dump
"""


def gauged(descriptor):
    """The environment for heap_gauge.c. glibc counts a thread's cache of free chunks as in use."""
    env = preloading("heap_gauge", HEAP_GAUGE=descriptor)
    env["ASAN_OPTIONS"] += ":" + REUSE_MEMORY["ASAN_OPTIONS"]
    return {**env, "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}


def allocated_at_rest(gauge):
    """The least that an idle recorder holds. It remembers an ended process for a second."""
    counts = []
    for _ in range(80):
        time.sleep(0.02)
        gauge.send(b"?")
        counts += struct.unpack("Q", gauge.recv(8))
    return min(counts)


def has_been_level(allocated):
    """A leak shows in every stretch. Without one, tables still grow or shrink in about half."""
    return any(abs(after - before) < LEAK * REST_EVERY for before, after in pairwise(allocated))


def least_growth(sizes):
    """A leak shows in every stretch, while a table or a queue grows in only a few."""
    return min(after - before for before, after in pairwise(sizes))


@pytest.mark.once
def test_memory_and_descriptors_stay_level():
    programs = {name: workload(name) for name in ("churn", "jit")}
    steps = ROUND.format(**programs, spin=workload("spin", "-Wl,--build-id=none"))
    script = f"while echo && read go; do n=$((n + 1)); {steps} done"
    flags = ("-z", "--switch-output=200ms", "--switch-max-files", 3, "-q")
    gauge, far_end = socket.socketpair()
    gauge.settimeout(TIMEOUT)
    options = {"env": gauged(far_end.fileno()), "pass_fds": [far_end.fileno()]}
    readings, allocated, began = [], [], time.monotonic()

    def needs_rests():
        is_judged = has_been_level(allocated) or len(allocated) == MOST_RESTS
        return len(readings) < ROUNDS or not is_judged

    with gauge, far_end, recorder(*flags, script=script, **options) as process:
        while time.monotonic() < began + SECONDS or needs_rests():
            hear(process)
            if needs_rests() and (len(readings) + 1) % REST_EVERY == 0:
                allocated.append(allocated_at_rest(gauge))
            readings.append((heap_size(process.pid), len(os.listdir(f"/proc/{process.pid}/fd"))))
            tell(process)
        assert not finish(process).stderr
    # The least in each stretch is what was not given back. The first three are for warming up.
    length = len(readings) // STRETCHES
    stretches = [readings[i * length : (i + 1) * length] for i in range(STRETCHES)]
    sizes, descriptors = ([min(r[column] for r in s) for s in stretches] for column in (0, 1))
    print(f"{len(readings)} rounds; {allocated=}; resident={sizes}; {descriptors=}")
    assert has_been_level(allocated)
    if SECONDS >= RESIDENT_SETTLES:
        assert least_growth(sizes[3:]) < LEAK * length
    assert descriptors[-1] < max(descriptors[:4]) + 10
    rested = [count for _, count in readings[REST_EVERY - 1 : ROUNDS : REST_EVERY]]
    assert rested[-1] < rested[0] + 10
    assert [Recording(path).info()["finished"] for path in Path().iterdir()] == [True] * 3
