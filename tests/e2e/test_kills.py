"""However a recorder is ended, and whoever else wants its path, what it recorded stays readable."""

import contextlib
import fcntl
import itertools
import json
import os
import random
import signal
import time
from pathlib import Path

import pytest
from harness import (
    Recording,
    binary,
    finish,
    hear,
    preloading,
    record,
    recorder,
    ringtap,
    run,
    samples_seen_by,
    start,
    tell,
    tool,
    wait_until,
    with_tracefs,
    workload,
)
from puppets import CALLS

KILLS = 100
STORM = 30000
FAULTS = ("-e", "page-faults", "-c", 1, "--call-graph", "none")


def check_remains(with_perf):
    """Returns the samples of each file that a killed recorder has left."""
    files = {path: path.read_bytes() for path in Path().iterdir()}
    assert b"earlier" in files.values()
    counts = []
    for path in (path for path, data in files.items() if data != b"earlier"):
        result = ringtap("info", "--json", "-i", path)
        assert "damaged" not in result.stderr or "in the middle of a record" in result.stderr
        counts.append(json.loads(result.stdout)["samples"])
        if with_perf:
            assert samples_seen_by("perf", path) <= counts[-1]
    return counts


@pytest.mark.unsanitized
@pytest.mark.parametrize("flags", [[], ["-z"], ["--switch-output=800K"]], ids=str)
def test_a_recorder_is_killed_at_any_moment(flags):
    script = f"echo began; {workload('storm')} 1 {STORM} >/dev/null && echo ended"
    command = (binary(), "record", *CALLS, "-m", 64, *flags, "--", "sh", "-c", script)
    under, chance = with_tracefs(), random.Random(1)
    # Moments are drawn from a span that shrinks when they come too late, and grows otherwise.
    span, kills, with_samples = 0.05, 0, 0
    while kills < KILLS or with_samples < 5:
        for path in Path().iterdir():
            path.unlink()
        Path("perf.data").write_text("earlier")
        with start(*command, under=under) as process:
            time.sleep(span * chance.uniform(0.2, 1))
            process.kill()
            result = finish(process, None)
        assert result.stdout in ("", "began\nended\n")
        if result.returncode == 0:
            span *= 0.8
            continue
        assert result.returncode == -signal.SIGKILL
        span, kills = span * 1.03, kills + 1
        with_samples += any(check_remains(with_perf=kills % 10 == 0))
        assert kills < 10 * KILLS, "no kill has left any sample"


def remains_of_a_kill_at_each_write(*flags):
    command = (binary(), "record", *flags, "--", workload("storm"), 1, 100)
    under = with_tracefs()
    for write in itertools.count(1):
        path = Path("perf.data")
        path.unlink(missing_ok=True)
        env = map("=".join, preloading("faults", KILL_AT_WRITE=write).items())
        status = run("env", *env, *command, under=under, status=None).returncode
        if status == 0:
            return
        assert status == -signal.SIGKILL
        if path.exists():
            yield Recording(path)


@pytest.mark.once
@pytest.mark.parametrize(
    ("flags", "samply_reads"),
    [(FAULTS, True), ((*FAULTS, "-z"), False), (CALLS, False)],
    ids=["plain", "compressed", "tracepoint"],
)
def test_perf_reads_what_is_left_between_any_two_writes(flags, samply_reads):
    complete = []
    for recording in remains_of_a_kill_at_each_write(*flags):
        ours = recording.info()["samples"]
        theirs = {samples_seen_by(perf) for perf in ("perf", "perf-6.12")}
        assert max(theirs) <= ours
        complete.append(theirs == {ours} != {0})
        if samply_reads:
            run(tool("samply"), "import", "--save-only", "-o", "profile.json", recording.path)
    # The last five writes end the file: its features, the three of a commit, and its footer.
    assert complete[-5:] == [True] * 5


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGHUP], ids=lambda number: number.name)
@pytest.mark.parametrize("flags", [[], ["-z", "--switch-output=1h"]], ids=str)
def test_a_signal_finishes_the_file_and_reaches_the_command(number, flags):
    script = f"trap 'exit 7' {int(number)}; {workload('spin')} 30; echo ready; "
    script += "sleep 1000 >&- 2>&- & wait"
    with recorder(*flags, script=script) as process:
        hear(process)
        process.send_signal(number)
        finish(process, 7)
    [recording] = map(Recording, Path().iterdir())
    assert recording.info()["finished"]
    assert recording.stacks().under("main", "spin")


def test_under_nohup_a_hangup_ends_nothing():
    script = f"echo ready; read go; {workload('spin')} 30"
    with recorder(script=script, under=["nohup"]) as process:
        hear(process)
        os.killpg(process.pid, signal.SIGHUP)
        tell(process)
        finish(process)
    assert Recording(Path("perf.data")).stacks().under("main", "spin")


@pytest.mark.parametrize("earlier", [False, True])
@pytest.mark.parametrize("flags", [[], ["--switch-output=1ms"]], ids=str)
def test_a_second_recorder_is_refused_the_path(flags, earlier):
    if earlier:
        record("--", "true")
    script = f"echo ready; read go; {workload('spin')} 30"
    with recorder(*flags, script=script) as first:
        hear(first)
        for _ in range(5):
            second = record("--", "touch", "ran", status=125).result
            assert "a recorder is already writing" in second.stderr
        tell(first)
        finish(first)
    assert not Path("ran").exists()
    assert flags or Recording(Path("perf.data")).stacks().under("main", "spin")
    record("--", "true")


@pytest.mark.parametrize("earlier", [False, True])
def test_of_recorders_that_start_together_one_has_the_path(earlier):
    if earlier:
        record("--", "true")
    before = [path.read_bytes() for path in Path().iterdir()]
    with contextlib.ExitStack() as stack:
        script = f"read go; {workload('spin')} 30"
        rivals = [stack.enter_context(recorder("-m", 16, script=script)) for _ in range(6)]
        wait_until(lambda: sum(rival.poll() is None for rival in rivals) <= 1)
        [winner] = (rival for rival in rivals if rival.poll() is None)
        finish(winner, feed="\n")
    assert Recording(Path("perf.data")).stacks().under("main", "spin")
    assert [path.read_bytes() for path in Path().iterdir() if path.name != "perf.data"] == before


def test_other_commands_leave_a_live_recording_alone():
    other = record("--", workload("spin"), 5, output="other.data")
    with recorder(script=f"echo ready; read go; {workload('spin')} 30") as process:
        hear(process)
        for result in (
            ringtap("stat", "-o", "perf.data", "--", "true", status=125),
            other.read("export", "-f", "svg", "-o", "perf.data", status=1),
        ):
            assert "a recorder is already writing" in result.stderr
        tell(process)
        finish(process)
    assert Recording(Path("perf.data")).stacks().under("main", "spin")


def test_a_file_that_was_removed_meanwhile_is_not_called_recorded():
    result = record("--", "rm", "perf.data", status=125).result
    assert "was removed or replaced" in result.stderr


def test_the_commands_output_stays_out_of_a_recording_on_another_name_of_stdout():
    line = f"{binary()} record -o /dev/fd/1 -- seq 3000 >perf.data"
    assert "2999\n" in run("sh", "-c", line).stderr
    assert Recording(Path("perf.data")).info()["finished"]


def test_a_lock_that_anybody_could_have_taken_stops_nothing():
    Path("perf.data").write_text("earlier")
    os.chmod("perf.data", 0o644)
    with open("perf.data") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        assert record("--", "true").info()["finished"]
