"""Intervals and their figures, on made-up recordings whose answer is known."""

import json
import math
import random

import pytest
from harness import ringtap
from intervals import by_name, lines_of
from traced import SPAN_BEGINS, SPAN_ENDS, SPAN_LOSES, Trace

READ, WRITE, FSYNC = 0, 1, 74
SLEEPING, PREEMPTED, IN_INTERRUPT = 1, 0x100, 8
SECOND = 10**9


def printed(trace, *command):
    return ringtap(*command, "-i", trace.save(), "--json").stdout


def calls_of(trace):
    return [(each["state"], each["duration"]) for each in lines_of(printed(trace, "trace"))]


@pytest.mark.parametrize("seed", range(3))
def test_figures_are_those_of_the_lengths(seed):
    chance, trace, lengths = random.Random(seed), Trace("raw_"), {"read": [], "fsync": []}
    for tid in (7, 8, 9):
        time = SECOND
        for _ in range(400):
            name, length = chance.choice(list(lengths)), int(2 ** chance.uniform(0, 32))
            trace.call(time, length, tid, READ if name == "read" else FSYNC, -5 * (length % 2))
            lengths[name].append(length)
            time += length + 1
    rows = by_name(json.loads(printed(trace, "trace", "-s"))["calls"])

    for name, row in rows.items():
        known = sorted(lengths[name])
        assert (row["count"], row["total"]) == (len(known), sum(known))
        assert (row["min"], row["max"]) == (known[0], known[-1])
        assert row["errors"] == {"EIO": sum(length % 2 for length in known)}
        for key, share in (("p50", 50), ("p90", 90), ("p99", 99)):
            exact = known[math.ceil(share * len(known) / 100) - 1]
            assert row[key] == pytest.approx(exact, rel=0.01)
        for each in row["histogram"]:
            low = each["from"]
            assert each["count"] == sum(low <= length < max(2 * low, 2) for length in known)
    assert len(rows) == 2


def test_ends_with_a_loss_between_them_are_no_pair():
    """The kernel stamps a loss later than the record that it comes ahead of."""
    trace = Trace("raw_")
    trace.hit(100, 7, "sys_enter", READ)
    trace.lost(SECOND + 50)
    trace.hit(SECOND, 7, "sys_exit", READ, 1)
    trace.call(2 * SECOND, 500, 7, READ)
    assert calls_of(trace) == [("no_end", None), ("no_start", None), ("whole", 500)]


@pytest.mark.parametrize("mark", [SPAN_LOSES, SPAN_ENDS])
def test_nor_are_they_if_another_cpu_was_losing_or_recording_paused(mark):
    trace = Trace("raw_")
    trace.span(1, SPAN_BEGINS)
    trace.hit(100, 7, "sys_enter", READ)
    trace.span(200, mark)
    trace.call(300, 400, 8, WRITE)
    trace.hit(SECOND, 7, "sys_exit", READ, 1, cpu=1)
    trace.span(2 * SECOND, SPAN_BEGINS)
    trace.call(3 * SECOND, SECOND, 7, READ)
    assert calls_of(trace) == [
        ("whole", 400),
        ("no_end", None),
        ("no_start", None),
        ("whole", SECOND),
    ]


def test_ends_of_different_calls_and_threads_are_no_pair():
    trace = Trace("raw_")
    trace.hit(100, 7, "sys_enter", READ)
    trace.hit(200, 7, "sys_exit", WRITE, 1)
    trace.hit(300, 7, "sys_enter", READ)
    trace.exit(400, 7)
    trace.hit(500, 7, "sys_exit", READ, 1)
    assert [state for state, _ in calls_of(trace)] == ["no_end", "no_start"] * 2


def test_a_call_that_goes_on_has_its_time_apart():
    trace = Trace("raw_")
    trace.call(100, 50, 7, READ)
    trace.hit(200, 7, "sys_enter", READ)
    trace.span(SECOND + 200, SPAN_ENDS)
    (row,) = json.loads(printed(trace, "trace", "-s"))["calls"]
    assert (row["count"], row["max"], row["open"], row["open_time"]) == (1, 50, 1, SECOND)
    assert "1 still going on, for 1.00 s" in ringtap("trace", "-s", "-i", "perf.data").stdout


@pytest.mark.parametrize(
    ("machine", "number", "flags", "text"),
    [
        ("x86_64", 257, 0o4010102, "openat(AT_FDCWD, 0x10, O_RDWR|O_SYNC|O_CREAT, 0644)"),
        (
            "x86_64",
            257,
            0x10000 | 1 << 30,
            "openat(AT_FDCWD, 0x10, O_RDONLY|O_DIRECTORY|0x40000000)",
        ),
        ("aarch64", 56, 0x10000, "openat(AT_FDCWD, 0x10, O_RDONLY|O_DIRECT)"),
        ("riscv64", 56, 0, "syscall_56(0xffffffffffffff9c, 0x10, 0, 0x1a4, 0, 0)"),
    ],
)
def test_the_recording_decides_what_numbers_mean(machine, number, flags, text):
    trace = Trace("raw_", machine=machine)
    trace.call(100, 1000, 7, number, -512, -100, 0x10, flags, 0o644)
    assert f" {text} = -1 ERESTARTSYS\n" in ringtap("trace", "-i", trace.save()).stdout


@pytest.mark.parametrize("shift", [0, 1000], ids=["first namespace", "container"])
def test_waits_for_a_cpu_begin_at_wake_ups_and_preemptions(shift):
    trace = Trace("sched:sched_switch", "sched:sched_waking", id_shift=shift)
    trace.thread(7, "worker")
    trace.thread(8, "boss")
    trace.hit(50, 8, "switch", SLEEPING, 0, cpu=1)
    trace.hit(100, 7, "switch", SLEEPING, 0)
    trace.hit(1000, 8, "waking", 7 + shift, cpu=1)
    trace.hit(1300, 0, "switch", 0, 7 + shift)
    trace.hit(2000, 7, "switch", PREEMPTED, 0)
    trace.hit(2050, 0, "switch", 0, 7 + shift)
    # This wake-up overtakes the thread on its way to sleep.
    trace.hit(2990, 0, "waking", 7 + shift, cpu=1, flags=IN_INTERRUPT)
    trace.hit(3000, 7, "switch", SLEEPING, 0)
    trace.hit(3020, 0, "switch", 0, 7 + shift)
    waits = lines_of(printed(trace, "sched", "timehist"))

    assert [(each["duration"], each["ran"], each["slept"]) for each in waits] == [
        (300, 0, 900),
        (50, 700, 0),
        (20, 950, 0),
    ]
    assert [each["waker"] for each in waits] == [
        {"interrupt": False, "tid": 8, "comm": "boss"},
        None,
        {"interrupt": True, "tid": None, "comm": None},
    ]
    assert "for 300 ns, woken by boss/8" in ringtap("sched", "latency").stdout


def test_waits_for_the_kernels_locks_nest():
    spin, mutex = 1, 32
    trace = Trace("lock:")
    trace.hit(100, 7, "begin", 0xA0, mutex | spin)
    trace.hit(200, 7, "begin", 0xB0, spin)
    trace.hit(230, 7, "end", 0xB0)
    trace.hit(300, 7, "begin", 0xA0, mutex)
    for cpu in (0, 1):
        trace.hit(400 + cpu, 0, "begin", 0xB0, spin, cpu=cpu)
    for cpu in (0, 1):
        trace.hit(410 + cpu, 0, "end", 0xB0, cpu=cpu)
    trace.hit(900, 7, "end", 0xA0)
    rows = json.loads(printed(trace, "lock"))["locks"]
    assert [(row["type"], row["name"], row["count"], row["total"]) for row in rows] == [
        ("kernel mutex", "0xa0", 1, 800),
        ("kernel spinlock", "0xb0", 3, 50),
    ]


def test_a_wait_on_a_futex_goes_on_after_a_stop():
    trace = Trace("syscalls:")
    trace.hit(100, 7, "enter_futex", 0xA0, 9, 2)
    trace.hit(150, 7, "exit_futex", -516)
    for start in (200, 1000):  # The second restarts some other call.
        trace.hit(start, 7, "enter_restart_syscall")
        trace.hit(start + 450, 7, "exit_restart_syscall", -110)
    (row,) = json.loads(printed(trace, "lock"))["locks"]
    assert (row["name"], row["total"]) == ("0xa0", 500)


def test_exits_of_arm64_are_named_by_their_class():
    trace = Trace("kvm:", machine="aarch64")
    for time, kind, exit_class in ((100, 2, 1), (300, 0, 0), (500, 2, 1)):
        trace.hit(time, 7, "kvm_exit", kind, exit_class)
        trace.hit(time + 70, 7, "kvm_entry")
    rows = json.loads(printed(trace, "kvm", "stat", "report"))["exits"]
    assert [(row["name"], row["total"]) for row in rows] == [("WFx", 140), ("IRQ", 70)]
