"""ringtap info, for people and as JSON."""

import os
import platform
import shlex
import signal
import time
from datetime import UTC, datetime
from pathlib import Path

from harness import (
    Recording,
    finish,
    hear,
    killed_recording,
    record,
    recorder,
    run,
    tool,
    wait_until,
    workload,
)
from perf_data import SAMPLE, PerfData


def test_json_agrees_with_the_file_and_the_machine():
    recording = record("-F", 1000, "--", workload("spin"), 100)
    info = recording.info()
    data = PerfData(recording.path)
    times = [data.time(sample) for sample in data.records(SAMPLE)]
    stacks = info["stacks"]

    assert info["samples"] == len(times) > 50
    assert (info["first_time_ns"], info["last_time_ns"]) == (min(times), max(times))
    assert info["finished"] is True
    assert info["dropped"] == 0
    assert [(event["samples"], event["frequency"]) for event in info["events"]] == [
        (len(times), 1000)
    ]
    assert stacks["whole"] + stacks["joined"] + stacks["cut"] == len(times)
    assert info["file_size"] == recording.path.stat().st_size
    assert (info["hostname"], info["kernel"]) == (platform.node(), platform.release())
    assert info["command_line"].endswith("spin 100")


def test_people_get_the_same_facts():
    recording = record("-F", 1000, "--", workload("spin"), 50)
    info = recording.info()
    text = recording.read("info").stdout

    assert f"{info['events'][0]['name']}: {info['samples']:,} samples at 1,000 Hz" in text
    assert info["command_line"] in text
    assert "% whole" in text
    assert "Unfinished" not in text


def date_of(recording):
    return datetime.fromisoformat(recording.info()["date"]).timestamp()


def test_the_date_is_in_utc_and_in_the_header():
    before = int(time.time())
    recording = record("--", workload("spin"), 20)
    assert before <= date_of(recording) <= time.time()
    line = f"\nRecorded    {datetime.fromtimestamp(date_of(recording), UTC):%F %T} UTC\n"
    for command in (["info"], ["report"], ["report", "--header-only"]):
        assert line in recording.read(*command, env={"TZ": "XYZ-5"}).stdout


def test_each_rotated_file_has_its_own_date():
    """The second file has no samples to take a date from."""
    spin = f"{workload('spin')} 20"
    script = f"{spin}; echo idle; read go; {spin}"
    starts = [int(time.time())]
    with recorder("--switch-output", "-e", "cpu-clock", script=script) as process:
        hear(process)
        for count in (1, 2):
            time.sleep(1.1)
            starts.append(int(time.time()))
            process.send_signal(signal.SIGUSR2)
            wait_until(lambda: len(list(Path().glob("perf.data.2*"))) == count)  # noqa: B023
        finish(process, feed="\n")
    dates = [date_of(Recording(path)) for path in sorted(Path().glob("perf.data.2*"))]
    assert starts[0] <= dates[0] < starts[1] <= dates[1] < starts[2] <= dates[2] <= time.time()


def test_a_file_of_perf_has_a_date_if_it_has_clock_data():
    before, recording = int(time.time()), Recording(Path("perf.data"))
    command = ("-o", recording.path, "-N", "-B", "-e", "cpu-clock", "--", workload("spin"), 20)
    run(tool("perf"), "record", "-k", "monotonic_raw", *command)
    assert before <= date_of(recording) <= time.time()
    run(tool("perf"), "record", *command)
    assert recording.info()["date"] is None
    assert "Recorded" not in recording.read("info").stdout


def test_the_file_says_that_its_rings_had_room():
    info = record("-F", 100, "--call-graph", "fp", "--", workload("spin"), 20).info()
    assert info["rings_had_room"] is True


def test_cut_stacks_are_explained():
    recording = record("--call-graph", "dwarf,1024", "--", workload("deep"), 20, 4096, 10)
    stacks = recording.info()["stacks"]
    by_window = stacks["cut_causes"]["window"]

    assert sum(stacks["cut_causes"].values()) == stacks["cut"]
    assert by_window > stacks["whole"]
    assert f"{by_window:,} cut: the stack is deeper than" in recording.read("info").stdout


def test_a_killed_recording_is_unfinished():
    recording = killed_recording()

    assert recording.info()["finished"] is False
    assert "Unfinished" in recording.read("info").stdout
    assert "Unfinished" in recording.read("report").stdout


def test_text_that_is_not_utf8_breaks_nothing():
    recording = record("--", "true", os.fsdecode(b"\xff\x1b[2J"), output=os.fsdecode(b"\xfe.data"))
    info = recording.info()

    assert info["file"].endswith(r"\xfe.data")
    assert r"\xff\x1b[2J" in info["command_line"]
    assert r"\xff\x1b[2J" in recording.read("info").stdout


def test_json_keeps_valid_text_as_it_is():
    name = 'größe "1"\n.data'
    assert record("--", "true", output=name).info()["file"].endswith(name)


def test_the_command_line_splits_into_the_words_that_were_given():
    words = ["sh", "-c", "true | true", "", "it's", "$HOME"]
    assert shlex.split(record("--", *words).info()["command_line"])[-len(words) :] == words
