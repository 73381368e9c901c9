"""`ringtap stat` on parts of a run or a target: delays, limits, threads, and the time events."""

import contextlib
import json
import re
import signal
from collections import Counter
from pathlib import Path

import pytest
from harness import (
    binary,
    finish,
    hear,
    process_state,
    ringtap,
    run,
    start,
    tool,
    wait_until,
    with_tracefs,
    workload,
)
from puppets import TRACEPOINT, Puppet, puppet

TIMES = "duration_time,user_time,system_time"
MILLISECOND = 1_000_000
# /proc rounds user and system time down, each to a tick of 10 ms.
ROUNDING = 20 * MILLISECOND


def rows(text):
    return [line.split(",") for line in text.splitlines()]


@contextlib.contextmanager
def counting(*flags, **options):
    """Yields a `stat -I` that has begun to count. It writes to the file `counts`."""
    command = (binary(), "stat", "-x,", "-I10", "-o", "counts", *flags)
    with start(*command, under=with_tracefs(), **options) as process:
        wait_until(lambda: Path("counts").exists() and "," in Path("counts").read_text())
        yield process


def sums(key_fields):
    """The sums over all intervals in `counts`, by the fields before the value and the event."""
    result = Counter()
    for row in rows(Path("counts").read_text())[2:]:
        value, _, event = row[1 + key_fields :][:3]
        result[*row[1 : 1 + key_fields], event] += int(value) if value.isdigit() else 0
    return result


def test_each_thread_has_its_own_counts():
    events = f"{TRACEPOINT},user_time,system_time"
    with puppet(2) as target, counting("--per-thread", "-e", events, "-p", target.pid) as stat:
        target.do("call", 300)
        target.do("thread", 7)
        target.do("burn", 60)
        stat.send_signal(signal.SIGINT)
        finish(stat)
    counts = sums(1)
    assert counts[f"puppet-{target.pid}", TRACEPOINT] == 7
    for number, tid in enumerate(target.workers):
        label = f"worker-{number}-{tid}"
        assert counts[label, TRACEPOINT] == 300
        time = counts[label, "user_time"] + counts[label, "system_time"]
        assert time >= 60 * MILLISECOND - ROUNDING


@pytest.mark.parametrize("layout", [(), ("-x,",), ("-j",)])
@pytest.mark.parametrize("flags", ["--timeout 100", "-I10 --interval-count 1"])
def test_threads_are_laid_out_as_by_perf(layout, flags):
    with puppet(1) as target:
        wait_until(lambda: process_state(target.workers[0]) == "S")

        def shape(program):
            words = ("--per-thread", *flags.split(), "-e", "faults", "-t", target.workers[0])
            text = run(program, "stat", *layout, *words).stderr
            return re.sub(r" *\d+\.\d{9}", "TIME", text)

        assert shape(binary()) == shape(tool("perf-6.12"))


def test_threads_have_means_over_runs_and_safe_names():
    script = r"printf 'a\033\"b' >/proc/$$/comm; echo; read never"
    with start("sh", "-c", script, stdin=-1) as target:
        hear(target)
        command = ("stat", "-j", "-r2", "--per-thread", "-e", "cs", "-p", target.pid, "true")
        row = json.loads(ringtap(*command).stderr)
    assert re.fullmatch(rf'a\\x1b\\*"b-{target.pid}', row["thread"])
    assert "variance" in row


def test_a_timeout_ends_the_command_of_every_run():
    command = ("stat", "-x,", "-r2", "--timeout", 30, "-e", "duration_time", "sleep", 1000)
    (row,) = rows(ringtap(*command).stderr)
    assert int(row[0]) >= 30 * MILLISECOND
    assert row[3].endswith("%")


def test_a_command_that_beats_the_timeout_keeps_its_status():
    assert "elapsed" in ringtap("stat", "--timeout=1h", "sh", "-c", "kill $$", status=143).stderr


def test_a_timeout_leaves_a_target_running():
    with puppet(1) as target:
        assert "elapsed" in ringtap("stat", "--timeout", 10, "-p", target.pid).stderr
        assert target.do("thread", 1)


def test_a_command_outlives_the_last_interval():
    flags = ("--interval-count", 3, "-e", "cs", "sh", "-c", "read line; exit 7")
    with counting(*flags, stdin=-1) as stat:
        wait_until(lambda: Path("counts").read_text().count(",cs") >= 3)
        finish(stat, 7, feed="\n")
    assert Path("counts").read_text().count(",cs") == 3


def test_nothing_is_counted_within_the_delay():
    command = ("stat", "-D", "1h", "-e", f"faults,{TIMES}", "sh", "-c", "exit 3")
    text = ringtap(*command, status=3).stderr
    assert text.count("<not counted>") == 4
    assert "within the delay" in text


def test_everything_is_counted_after_the_delay():
    with counting("-D", 20, "-e", TRACEPOINT, workload("puppet"), 2, stdin=-1) as stat:
        Puppet(stat).do("call", 300)
        finish(stat)
    assert sums(0) == {(TRACEPOINT,): 600}


def test_a_commands_times_are_those_of_its_last_lines():
    text = ringtap("stat", "-e", f"{{{TIMES},faults}}", workload("spin"), 20).stderr
    times = {name: int(value) for value, name in re.findall(r"(\d+) ns +(\w+)_time", text)}
    seconds = {name: float(value) for value, name in re.findall(r"([\d.]+) seconds (\w+)", text)}
    assert times["user"] == round(seconds["user"] * 1e9)
    assert times["system"] == round(seconds["sys"] * 1e9)
    assert times["duration"] >= 20 * MILLISECOND
    assert re.search(r"[1-9]\d* +faults", text)


def test_a_process_has_the_time_of_all_its_threads_since_the_start():
    with puppet(2) as target:
        target.do("burn", 100)
        with counting("-e", TIMES, "-p", target.pid) as stat:
            target.do("burn", 40)
            stat.send_signal(signal.SIGINT)
            finish(stat)
    time = sums(0)["user_time",] + sums(0)["system_time",]
    assert 80 * MILLISECOND - 2 * ROUNDING <= time < 280 * MILLISECOND - ROUNDING


def test_times_are_listed_and_cannot_be_sampled():
    assert re.findall(r"\w+_time", ringtap("list", "tool").stdout) == TIMES.split(",")
    said = ringtap("record", "-e", "user_time", "touch", "ran", status=125).stderr
    assert "count it with ringtap stat" in said
    assert not Path("ran").exists()
