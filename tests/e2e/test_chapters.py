"""A range of time in a large file gives what the whole file would, from a small part of it."""

import json
import os
import re
import shutil
import struct
from pathlib import Path

import pytest
from harness import (
    Recording,
    bytes_read,
    record,
    ringtap,
    run,
    samples_seen_by,
    tool,
    with_tracefs,
    workload,
)

HEADING = struct.pack("IHH", 65, 0x520B, 40)
STORM = ("-e", "syscalls:sys_enter_getppid", "-c", 1)
PROGRAMS = ("first", "second", "third")


@pytest.fixture(autouse=True)
def without_leftovers(folder):
    yield
    shutil.rmtree(folder)


def storms(*flags, calls=400_000, **options):
    """Three programs in turn, each of which begins chapters before it ends."""
    for name in PROGRAMS:
        shutil.copy(workload("storm"), name)
    script = "; ".join(f"./{name} 2 {calls // 2}" for name in PROGRAMS)
    return record(*STORM, *flags, "--", "sh", "-c", script, under=with_tracefs(), **options)


def headings(data):
    """Where each body lies, and its fields: digest, end, first time and last time."""
    places = (match.end() for match in re.finditer(re.escape(HEADING), data))
    return {at: struct.unpack_from("4Q", data, at) for at in places}


def with_headings(recording, change):
    data = bytearray(recording.path.read_bytes())
    for at, fields in headings(data).items():
        struct.pack_into("4Q", data, at, *change(*fields))
    Path("changed").mkdir(exist_ok=True)
    copy = Path("changed", recording.path.name)
    copy.write_bytes(data)
    return Recording(copy)


def answers(recording, times):
    """All that the reading commands say."""
    commands = (["report"], ["report", "--json"], ["script"], ["export"])
    flags, folder = ("-i", recording.path.name, "--time", times), recording.path.parent
    results = [ringtap(*words, *flags, cwd=folder, status=None) for words in commands]
    return [f"{each.returncode} {each.stdout} {each.stderr}".splitlines() for each in results]


def seconds(*times):
    return ",".join(f"{time // 10**9}.{time % 10**9:09}" for time in times)


def assert_reads_as_without_chapters(recording):
    ended = [fields for fields in headings(recording.path.read_bytes()).values() if fields[0]]
    assert len(ended) >= 3
    plain = with_headings(recording, lambda *_: (0, 0, 0, 0))
    *_, first, last = ended[-1]
    around_a_start, at_an_end = seconds(first - 10**6, first + 10**6), seconds(last, last)
    for times in (f"{around_a_start} {at_an_end}", "99%-100%"):
        expected = answers(plain, times)
        assert len(expected[2]) > 1
        assert answers(recording, times) == expected


@pytest.mark.parametrize(
    "flags",
    [
        "-z",
        "--threads --aio",
        pytest.param("--call-graph dwarf,512", marks=pytest.mark.unsanitized),
    ],
)
def test_a_range_gives_what_the_whole_file_would(flags):
    calls = 150_000 if "dwarf" in flags else 250_000
    assert_reads_as_without_chapters(storms(*flags.split(), calls=calls))


def record_deep(depth, size):
    """Until the file has that many bytes."""
    script = f'"$@" & while [ $(stat -c %s perf.data) -lt {size} ]; do sleep 0.1; done; kill $!'
    return record("-F", 8000, "--", "sh", "-c", script, "sh", workload("deep"), depth, 16, 10**6)


def test_the_deepest_stacks_stay_whole_after_a_chapter_that_was_passed_over():
    recording = record_deep(1500, 44_000_000)
    assert_reads_as_without_chapters(recording)
    assert max(map(len, recording.stacks("--time", "70%-80%"))) > 1000


@pytest.mark.unsanitized
def test_a_short_range_leaves_most_of_the_file_unread():
    recording = storms(calls=700_000)
    *_, first, _ = list(headings(recording.path.read_bytes()).values())[-2]
    size = recording.path.stat().st_size
    assert bytes_read("report") > size
    assert bytes_read("report", "--time", seconds(first + 10**6, first + 2 * 10**6)) < size / 3


@pytest.mark.unsanitized
def test_a_range_that_holds_nothing_is_told_of():
    recording = storms(calls=200_000)
    plain = with_headings(recording, lambda *_: (0, 0, 0, 0))
    assert answers(recording, "1,2") == answers(plain, "1,2")
    assert "--time" in recording.read("report", "--time", "1,2", status=None).stderr


@pytest.mark.unsanitized
@pytest.mark.parametrize("flags", ["", "-z", "-z --threads"])
def test_other_readers_get_every_sample(flags):
    """On the last CPU alone, the program leaves the first reader nothing to end a chapter with."""
    pinned = ("taskset", "-c", max(os.sched_getaffinity(0)), workload("storm"), 1, 400_000)
    samples = record(*STORM, *flags.split(), "--", *pinned, under=with_tracefs()).info()["samples"]
    assert len(headings(Path("perf.data").read_bytes())) >= 2
    assert samples_seen_by("perf") == samples_seen_by("perf-6.12") == samples


def test_perf_reads_compressed_records_that_hardly_shrink():
    flags = ("-z", "--no-unwind", "-F", 500)
    samples = record(*flags, "--", workload("noisy_stack")).info()["samples"]
    assert Path("perf.data").stat().st_size > 32_000 * samples > 0
    assert samples_seen_by("perf") == samples


@pytest.mark.unsanitized
def test_samply_gets_every_sample():
    recording = record_deep(600, 26_000_000)
    assert len(headings(recording.path.read_bytes())) >= 2
    run(tool("samply"), "import", "--save-only", "-o", "profile.json", "perf.data")
    threads = json.loads(Path("profile.json").read_text())["threads"]
    seen = sum(thread["samples"]["length"] for thread in threads)
    assert seen == pytest.approx(recording.info()["samples"], abs=10)


def test_a_file_that_was_cut_within_a_chapter_is_read_to_its_end():
    recording = storms(calls=200_000)
    data = recording.path.read_bytes()
    digest, *_ = list(headings(data).values())[1]
    recording.path.write_bytes(data[: digest - 1000])
    plain = with_headings(recording, lambda *_: (0, 0, 0, 0))
    assert answers(recording, "0%-1%") == answers(plain, "0%-1%")


def test_a_heading_that_points_back_or_away_is_not_followed():
    recording = storms(calls=200_000)
    expected = answers(recording, "99%-100%")
    for wrong in ((8, 1000), (2**40, 2**41), (2**24, 8)):
        changed = with_headings(recording, lambda *fields, wrong=wrong: (*wrong, *fields[2:]))
        assert answers(changed, "99%-100%") == expected


@pytest.mark.unsanitized
def test_each_rotated_file_has_chapters_of_its_own():
    storms("--switch-output=48M", calls=600_000)
    files = sorted(Path().glob("perf.data.2*"))
    assert len(files) >= 3
    assert_reads_as_without_chapters(Recording(files[1]))
