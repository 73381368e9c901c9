"""Overwrite rings and rotation. The workload numbers its events, so each can be accounted for."""

import contextlib
import itertools
import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from harness import (
    NO_KERNEL_NAMES,
    Recording,
    binary,
    finish,
    hear,
    record,
    run,
    start,
    tell,
    tool,
    wait_until,
    with_tracefs,
    workload,
)

EVENT = "syscalls:sys_enter_tee"
TRIGGER = "syscalls:sys_enter_syncfs"
SMALL_RING = ("-m", "64K")
WRITERS = [(), ("-z",), ("--aio",), ("--threads",), ("-z", "--aio", "--threads")]


def ask(process, line):
    """Has the workload obey a line. Returns the number of its last event."""
    process.stdin.write(f"{line}\n")
    process.stdin.flush()
    return int(hear(process))


class Flight:
    """A recorder that is running, and the workload that it watches."""

    def __init__(self, process, commands, answers):
        self.process, self.commands, self.answers = process, commands, answers

    def emit(self, line):
        return ask(self.process, line)

    def control(self, command):
        os.write(self.commands, f"{command}\n".encode())
        assert os.read(self.answers, 5) == b"ack\n\0"

    def signal(self):
        """Signals are heeded before commands, so the second answer comes after the snapshot."""
        self.process.send_signal(signal.SIGUSR2)
        self.control("ping")
        self.control("ping")

    def trigger(self):
        self.emit("trigger")
        self.control("ping")
        self.control("ping")

    def snapshot(self):
        self.control("snapshot")

    def rings(self):
        """The permissions of its rings."""
        lines = Path(f"/proc/{self.process.pid}/maps").read_text().splitlines()
        return {line.split()[1] for line in lines if "[perf_event]" in line}


@contextlib.contextmanager
def flight(*flags, command=None):
    """Records the numbered workload, another command, or with `command=()` what the flags name."""
    (their_commands, commands), (answers, their_answers) = os.pipe(), os.pipe()
    command = ("--", workload("numbered")) if command is None else command
    arguments = ("record", f"--control=fd:{their_commands},{their_answers}", *flags, *command)
    theirs = (their_commands, their_answers)
    with start(
        binary(), *arguments, stdin=subprocess.PIPE, pass_fds=theirs, under=with_tracefs()
    ) as process:
        for descriptor in theirs:
            os.close(descriptor)
        running = Flight(process, commands, answers)
        running.control("ping")
        yield running
        if not command:
            running.control("stop")
        finish(process)
    os.close(commands)
    os.close(answers)


def perf_script(path, *flags):
    result = run(tool("perf"), "script", "-i", path, *flags)
    assert "order" not in result.stderr
    return result.stdout


def numbers(path="perf.data"):
    """The workload's events as perf reads them, in order of time. None may be torn."""
    text = perf_script(path, "-F", "comm,trace", "-G", *NO_KERNEL_NAMES)
    found = re.findall(r"(\S+) +fdin: 0xf+, fdout: (\w+), len: (\w+), flags: 0x0+\s", text)
    assert len(found) == text.count("fdin")
    for name, number, complement in found:
        assert name == "numbered"
        assert int(number, 16) + int(complement, 16) == 2**64 - 1
    return [int(number, 16) for _, number, _ in found]


def stretches(values):
    """[1, 2, 3, 7, 8] gives [(1, 3), (7, 8)]."""
    groups = itertools.groupby(enumerate(values), lambda pair: pair[1] - pair[0])
    return [(pairs[0][1], pairs[-1][1]) for pairs in (list(group) for _, group in groups)]


def rotated_files():
    return sorted(Path().glob("perf.data.2*"))


def assert_stands_alone(path):
    """Both ringtap and perf find a name and a whole stack for each sample."""
    recording = Recording(path)
    info = recording.info()
    assert info["finished"]
    assert info["stacks"]["whole"] == info["samples"] > 0
    assert recording.stacks().of_thread("numbered").under("main", "emit").total() == info["samples"]
    assert len(re.findall(r" emit\n", perf_script(path, "-F", "ip,sym"))) == info["samples"]


@pytest.mark.parametrize("how", [Flight.signal, Flight.snapshot, Flight.trigger])
def test_a_snapshot_keeps_the_latest_and_repeats_none(how):
    triggers = ("--switch-output-event", TRIGGER) if how is Flight.trigger else ()
    with flight("--overwrite", "-e", EVENT, *SMALL_RING, *triggers) as running:
        for count in (5000, 10, 0, 5000):
            running.emit(count)
            how(running)
        running.emit(5000)
    files = rotated_files() if triggers else [Path("perf.data")]
    kept = stretches([number for path in files for number in numbers(path)])
    assert [last for _, last in kept] == [5010, 10010, 15010]
    full = kept[1][1] - kept[1][0] + 1
    assert 65536 / 128 <= full <= 65536 / 64
    assert [last - first + 1 for first, last in kept] == [full + 10, full, full]
    assert sum(Recording(path).info()["samples"] for path in files) == 3 * full + 10


def test_nothing_is_written_before_a_snapshot():
    with flight("--overwrite", "-e", EVENT) as running:
        running.emit(100)
        running.control("ping")
        assert Recording(Path("perf.data")).info()["samples"] == 0
        running.snapshot()
        wait_until(lambda: Recording(Path("perf.data")).info()["samples"] == 100)


@pytest.mark.parametrize("flags", [(), ("-z", "--threads"), ("--per-thread",)], ids=" ".join)
def test_snapshots_of_a_busy_writer_tear_nothing(flags):
    with flight("--overwrite", "-e", EVENT, *SMALL_RING, *flags) as running:
        for _ in range(6):
            running.emit("flood")
            running.snapshot()
            running.emit("move")
        last = running.emit(1)
    kept = numbers()
    assert kept == sorted(set(kept))
    assert kept[-1] == last
    assert Recording(Path("perf.data")).info()["samples"] == len(kept)


@pytest.mark.parametrize(
    ("flags", "has_overwrite_rings"),
    [
        (("-e", EVENT), False),
        (("-e", f"{EVENT}/overwrite/"), True),
        (("--overwrite", "-e", f"{EVENT}/no-overwrite/"), False),
    ],
)
def test_overwrite_rings_are_mapped_only_on_demand(flags, has_overwrite_rings):
    with flight(*flags) as running:
        assert ("r--s" in running.rings()) == has_overwrite_rings


def test_forward_and_overwrite_rings_share_a_session():
    with flight("-e", f"{EVENT}/overwrite/", "-e", TRIGGER, *SMALL_RING) as running:
        for _ in range(3):
            running.emit("trigger")
            running.emit(5000)
            running.emit("trigger")
            running.snapshot()
    kept = numbers()
    assert [last for _, last in stretches(kept)] == [5000, 10000, 15000]
    events = Recording(Path("perf.data")).info()["events"]
    assert [event["samples"] for event in events] == [len(kept), 6]


def test_a_process_that_began_before_the_recorder_has_stacks_in_every_file():
    with start(workload("numbered"), stdin=subprocess.PIPE) as target:
        ask(target, 0)
        flags = ("--overwrite", "--switch-output", "-g", "-e", EVENT, "-p", target.pid)
        with flight(*flags, command=()) as running:
            for _ in range(2):
                ask(target, 20)
                running.signal()
            ask(target, 20)
    assert [stretches(numbers(path)) for path in rotated_files()] == [
        [(1, 20)],
        [(21, 40)],
        [(41, 60)],
    ]
    for path in rotated_files():
        assert_stands_alone(path)


def test_a_process_that_has_long_exited_has_stacks():
    """Forward rings let a process be forgotten a second after its exit."""
    script = f"echo 30 | {workload('numbered')}; sleep 1.5"
    flags = ("--overwrite", "-g", "-e", EVENT)
    recording = record(*flags, "--", "sh", "-c", script, under=with_tracefs())
    assert stretches(numbers()) == [(1, 30)]
    assert_stands_alone(recording.path)


def test_stacks_from_before_and_after_an_exec_keep_their_own_program():
    script = f"i=0; while [ $i -lt 30000 ]; do i=$((i + 1)); done; exec {workload('spin')} 50"
    flags = ("--overwrite", "-F", 1000, "--call-graph", "dwarf,8192", "-m", "16M")
    stacks = record(*flags, "--", "sh", "-c", script).stacks()
    assert stacks.of_thread("spin").under("main", "spin").total() >= 25
    assert stacks.of_thread("sh").under("__libc_start_main").total() >= 5
    assert "spin" not in stacks.of_thread("sh").functions()
    lines = perf_script("perf.data", "-F", "comm,ip,dso", "--max-stack", 1).split("\n\n")
    programs = {(line.split()[0], Path(line.split()[-1].strip("()")).name) for line in lines[:-1]}
    assert {("spin", "spin"), ("sh", Path("/bin/sh").resolve().name)} <= programs
    assert ("sh", "spin") not in programs


@pytest.mark.parametrize(
    "flags",
    [("--overwrite",), ("--overwrite", "--switch-output"), ("--switch-output",)],
    ids=" ".join,
)
def test_threads_and_forks_that_came_and_went_between_snapshots_have_stacks(flags):
    work = f"{workload('forks')}; {workload('crowd')} 2 40; echo done"
    command = ("--", "sh", "-c", f"while read line; do {work}; done")
    sampling = ("-F", 1000, "--call-graph", "dwarf,8192", "-m", "8M")
    with flight(*flags, *sampling, command=command) as running:
        for _ in range(2):
            tell(running.process)
            hear(running.process)
            running.signal()
    for path in rotated_files()[:2] or [Path("perf.data")]:
        stacks, text = Recording(path).stacks(), perf_script(path, "-F", "comm,ip,sym")
        for thread, function in (("forks", "in_child"), ("worker-0", "work"), ("worker-1", "work")):
            ours = (
                stacks.of_thread(thread)
                .where(lambda stack: stack[1] != "[cut]")
                .under(function)
                .total()
            )
            theirs = [
                s for s in text.split("\n\n") if s.split()[:1] == [thread] and function in s.split()
            ]
            assert len(theirs) == ours >= (20 if rotated_files() else 50)


@pytest.mark.parametrize("flags", WRITERS, ids=" ".join)
def test_files_rotated_by_signal_each_stand_alone(flags):
    with flight("--switch-output", "--call-graph", "dwarf,4096", "-e", EVENT, *flags) as running:
        for index in range(3):
            running.emit(20)
            running.emit("move")
            running.emit(20)
            if index < 2:
                running.signal()
    files = rotated_files()
    assert [stretches(numbers(path)) for path in files] == [[(1, 40)], [(41, 80)], [(81, 120)]]
    for path in files:
        assert_stands_alone(path)
    assert not Path("perf.data").exists()


@pytest.mark.parametrize("flags", WRITERS, ids=" ".join)
@pytest.mark.parametrize("when", ["100K", "1s"])
def test_counts_over_rotated_files_add_up(when, flags):
    """The ring is too small for a burst, so that losses have to be shared out too."""

    def has_rotated():
        running.emit("move")
        running.emit(2000)
        return len(rotated_files()) >= 2

    with flight(f"--switch-output={when}", "-e", EVENT, "-m", "16K", *flags) as running:
        for _ in range(10):
            has_rotated()
        wait_until(has_rotated if when.endswith("K") else lambda: rotated_files())
        total = running.emit(2000)
    infos = [Recording(path).info() for path in rotated_files()]
    by_file = [numbers(path) for path in rotated_files()]
    kept = [number for file in by_file for number in file]
    assert len(infos) >= 2
    assert all(info["finished"] for info in infos)
    assert [info["samples"] for info in infos] == [len(file) for file in by_file]
    assert len(set(kept)) == len(kept)
    assert len(kept) + sum(info["lost"] + info["dropped"] for info in infos) == total


def test_only_the_last_files_are_kept():
    with flight("--switch-output", "--switch-max-files", 2, "-e", EVENT) as running:
        for _ in range(5):
            running.emit(10)
            running.signal()
        running.emit(10)
    assert [stretches(numbers(path)) for path in rotated_files()] == [[(41, 50)], [(51, 60)]]


def test_a_short_reach_is_told():
    flags = ("--overwrite", "-m", "4M", "-F", 1000, "--", "true")
    assert "only 64 ms" in record(*flags).result.stderr
    assert "reaches back" not in record("--call-graph", "fp", *flags).result.stderr
