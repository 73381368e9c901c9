"""With --off-cpu, a thread's running and waiting add up to its life, in whatever span is read."""

import contextlib
import os
import re
import signal
import subprocess
import time
from pathlib import Path

import pytest
from harness import (
    LACKS_HARDWARE,
    Recording,
    Stacks,
    between,
    hear,
    need_root,
    new_folder,
    process_state,
    record,
    ringtap,
    start,
    tell,
    wait_until,
    workload,
)
from puppets import ended, interrupted, read_from, stopped, watching

FIRST_PID_NAMESPACE = 0xEFFFFFFC
LIGHT = ("--off-cpu", "-F", 1000, "--call-graph", "dwarf,4096")


@contextlib.contextmanager
def stuck(*flags, **options):
    """A process whose two threads are blocked."""
    with start(workload("stuck", *flags), stdin=subprocess.PIPE, **options) as process:
        hear(process)
        for tid in os.listdir(f"/proc/{process.pid}/task"):
            wait_until(lambda tid=tid: process_state(tid) == "S")
        yield process


def milliseconds(recording, *flags, thread="deadlocked"):
    return recording.stacks(*flags).of_thread(thread).total() / 1000


class Stopwatch:
    """Bounds on how long something ran, from the times before and after each of its ends."""

    def __init__(self):
        self.least = self.most = 0

    @contextlib.contextmanager
    def outside(self):
        began = time.monotonic()
        yield
        self.most += 1000 * (time.monotonic() - began)

    def sleep(self, seconds):
        began = time.monotonic()
        time.sleep(seconds)
        self.least += 1000 * (time.monotonic() - began)

    def bounds(self):
        return between(self.least, self.most)


@pytest.mark.parametrize("user", [False, True], ids=["root", "user"])
@pytest.mark.parametrize("flags", [(), ("-fno-omit-frame-pointer",)], ids=["sp", "fp"])
def test_a_deadlock_from_before_the_recording_fills_it_and_shows_where(flags, user):
    watch = Stopwatch()
    with (
        stuck(*flags, user=user) as target,
        watch.outside(),
        watching(*LIGHT, "-p", target.pid, user=user) as process,
    ):
        watch.sleep(0.3)
        recording = interrupted(process)
    stacks = recording.stacks()

    assert milliseconds(recording) == watch.bounds()
    assert milliseconds(recording, thread="stuck") == milliseconds(recording)
    assert stacks.of_thread("deadlocked").share("take_twice") == 1
    assert stacks.of_thread("stuck").share("listen_to_input") == 1
    assert "[runnable]" not in stacks.functions()


def test_rotated_files_share_a_wait_out():
    watch = Stopwatch()
    with (
        stuck() as target,
        watch.outside(),
        watching(*LIGHT, "--switch-output", "-p", target.pid) as process,
    ):
        for count in (1, 2):
            watch.sleep(0.15)
            process.send_signal(signal.SIGUSR2)
            wait_until(lambda count=count: len(list(Path().glob("perf.data.2*"))) == count)
        watch.sleep(0.15)
        interrupted(process)
    parts = [milliseconds(Recording(path)) for path in Path().glob("perf.data.2*")]

    assert len(parts) == 3
    assert min(parts) > 0
    assert sum(parts) == watch.bounds()


def test_a_pause_is_no_wait():
    watch = Stopwatch()
    (theirs, orders), (answers, echo) = os.pipe(), os.pipe()
    flags = (*LIGHT, "-D", -1, f"--control=fd:{theirs},{echo}")
    with (
        stuck() as target,
        watching(*flags, "-p", target.pid, pass_fds=[theirs, echo]) as process,
    ):
        for _ in range(2):
            time.sleep(0.2)
            with watch.outside():
                os.write(orders, b"enable\n")
                read_from(answers)
                watch.sleep(0.1)
                os.write(orders, b"disable\n")
                read_from(answers)
        recording = interrupted(process)
    for descriptor in (theirs, orders, answers, echo):
        os.close(descriptor)
    assert milliseconds(recording) == watch.bounds()


def test_a_killed_recorder_leaves_the_wait_so_far():
    recording = Recording(Path("perf.data").absolute())
    with stuck() as target, watching(*LIGHT, "-p", target.pid) as process:
        wait_until(lambda: milliseconds(recording) >= 400)
        process.kill()
    assert milliseconds(recording) >= 400


def test_a_flight_recorder_has_the_wait_too():
    watch = Stopwatch()
    with (
        stuck() as target,
        watch.outside(),
        watching(*LIGHT, "--overwrite", "-p", target.pid) as process,
    ):
        watch.sleep(0.2)
        recording = interrupted(process)
    assert milliseconds(recording) == watch.bounds()


@pytest.fixture(scope="module")
def nap():
    return record(*LIGHT, "--", "sleep", 0.6, output=new_folder() / "perf.data")


def test_a_range_holds_its_part_of_a_wait(nap):
    waits = nap.read("script", "-G", "--ns", "-F", "time,period", "-e", "off-cpu").stdout
    period, began = max((int(n), time) for time, n in map(str.split, waits.splitlines()))
    end = int(re.sub(r"\D", "", began)) + period

    def ranges(*offsets):
        """In milliseconds before the longest wait ends. A range holds both of its ends."""
        times = [
            f"{time // 10**9}.{time % 10**9:09}" for time in (end - n * 10**6 for n in offsets)
        ]
        return " ".join(map(",".join, zip(times[::2], times[1::2], strict=True)))

    def waited(*offsets):
        return milliseconds(nap, "--time", ranges(*offsets), thread="sleep")

    assert waited(500, 300) == pytest.approx(200, abs=0.01)
    assert waited(500, 450, 350, 300) == pytest.approx(100, abs=0.01)
    assert waited(500, 350, 450, 300) == pytest.approx(200, abs=0.01)
    script = nap.read("script", "-G", "-F", "period", "--time", ranges(500, 300)).stdout
    assert sum(map(int, script.split())) == 200 * 10**6 + 1


def test_slices_add_up_to_the_whole(nap):
    slices = [milliseconds(nap, "--time", f"25%/{n}", thread="sleep") for n in (1, 2, 3, 4)]
    assert sum(slices) == pytest.approx(milliseconds(nap, thread="sleep"), abs=0.1)
    assert min(slices) > 100


def test_waiting_for_a_cpu_is_told_from_being_blocked():
    need_root()
    spin = workload("spin")
    one_cpu = ("taskset", "-c", min(os.sched_getaffinity(0)))
    script = f"{spin} 150 & {spin} 150 & sleep 0.2; wait"
    waiting = record(*LIGHT, "--", *one_cpu, "sh", "-c", script).stacks("--view", "waiting")
    spinning = waiting.of_thread("spin").under("main", "spin")
    blocked = waiting.of_thread("sleep").where(lambda stack: stack[-1] != "[runnable]")

    assert spinning.share("[runnable]") == 1
    assert spinning.total() > 150_000
    assert blocked.total() >= 199_000


def test_the_time_from_a_wake_up_is_spent_waiting_for_a_cpu():
    need_root()
    if os.stat("/proc/self/ns/pid").st_ino != FIRST_PID_NAMESPACE:
        pytest.skip(LACKS_HARDWARE + "the first pid namespace, in which wake-ups can be seen")
    one_cpu = ("taskset", "-c", min(os.sched_getaffinity(0)))
    recording = record(*LIGHT, "--", *one_cpu, workload("brief"), "starved")
    queued = float(recording.result.stdout)
    runnable = milliseconds(recording, "--focus", "[runnable]", thread="brief")
    blocked = milliseconds(recording, "--ignore", "[runnable]", "--view", "waiting", thread="brief")

    assert runnable > 0.8 * queued > 40
    assert blocked < 0.5 * queued + recording.stolen


def test_threads_that_are_shorter_than_a_period_are_counted_as_lost():
    recording = record("-F", 200, "--", workload("brief"), "threads")
    used, info = float(recording.result.stdout), recording.info()
    (warning,) = (each for each in info["warnings"] if each["kind"] == "unsampled")
    amount, unit = re.match(r"([\d.]+) (m?s)", warning["text"]).groups()
    accounted = float(amount) * (1 if unit == "ms" else 1000) + 5 * info["samples"]

    assert "threads ended between two" in recording.result.stderr
    assert accounted == between(0.5 * used, 1.2 * used + recording.stolen + 10)


def test_with_waits_their_time_has_a_frame():
    recording = record("--off-cpu", "-F", 200, "--call-graph", "fp", workload("brief"), "threads")
    used = float(recording.result.stdout)
    cpu = Stacks.parse(recording.read("export", "--view", "cpu").stdout)

    assert cpu.total() / 1000 == between(0.5 * used, 1.2 * used + recording.stolen + 10)
    assert cpu.share("[unsampled]") > 0.2


def test_a_freeze_outlasts_an_overflow():
    watch = Stopwatch()
    flags = (*LIGHT, "-m", 4, "--", workload("brief"), "freeze")
    with watch.outside(), watching(*flags, stdin=subprocess.PIPE) as process:
        hear(process)
        with stopped(process):
            watch.sleep(0.5)
            tell(process)
            hear(process)
        growing = Recording(Path("perf.data").absolute())
        wait_until(lambda: milliseconds(growing, "--focus", "freeze", thread="brief") > 100)
        watch.least += 100
        tell(process)
        recording = ended(process)

    assert milliseconds(recording, thread="brief") == watch.bounds()
    assert milliseconds(recording, "--focus", "[lost]", thread="brief") > 400


def test_top_shows_a_deadlock():
    with stuck() as target:
        flags = ("--off-cpu", "--stdio", "-s", "total", "-d", "200ms", "--iterations", 2)
        both = ringtap("top", *flags, "-p", target.pid).stdout
        one = ringtap("top", *flags, "--ignore", "listen", "-p", target.pid).stdout

    def totals(text):
        return [float(total) for total in re.findall(r"([\d.]+)%  [a-z].* take_twice$", text, re.M)]

    assert both.startswith("wall-clock: ")
    assert totals(both) == [50, 50]
    assert totals(one) == [100, 100]
