"""A second thread reads a large file ahead. That changes nothing but the time that it takes."""

import functools
from pathlib import Path

import pytest
import synthetic as s
from harness import Recording, binary, run
from specimens import EVENT_UPDATE
from synthetic import USER, Writer
from test_layouts import BASE, opening

WRITER = Writer()
ROUNDS, EACH, FIRST = 60, 2000, 1000
FIELDS = ("-G", "-F", "comm,time", "--ns")


@functools.cache
def rounds():
    """Each has two rings' samples, and a new name that the round before needs already."""
    made = []
    for number in range(ROUNDS):
        start = FIRST + number * EACH
        times = [*range(start + 1, start + EACH, 2), *range(start, start + EACH, 2)]
        samples = b"".join(WRITER.sample(USER, BASE + 0x10, time=10 * time) for time in times)
        made.append(samples + WRITER.comm(f"name{number}", time=10 * (start - 5) - 1))
    return made


def expected(count=ROUNDS * EACH):
    names = (f"name{min((index + 5) // EACH, ROUNDS - 1)}" for index in range(count))
    return [[name, f"0.{10 * (FIRST + index):09}:"] for index, name in enumerate(names)]


def saved(records, cut=0):
    data = WRITER.file(records, unfinished=bool(cut))
    Path("perf.data").write_bytes(data[: len(data) - cut])
    Path("perf.data").chmod(0o644)
    return Recording(Path("perf.data"))


def with_rounds(parts):
    return opening(WRITER) + WRITER.record(s.ROUND).join(parts)


def lines(result):
    return [line.split() for line in result.stdout.splitlines()]


@pytest.mark.threads
@pytest.mark.parametrize("way", ["rounds", "compressed", "no rounds"])
def test_every_sample_comes_in_order_with_the_name_of_its_time(way):
    records = opening(WRITER) + b"".join(rounds()) if way == "no rounds" else with_rounds(rounds())
    recording = saved(WRITER.compressed(records, piece=30_000) if way == "compressed" else records)
    assert lines(recording.read("script", *FIELDS)) == expected()


@pytest.mark.threads
def test_a_late_description_has_its_effect():
    renaming = WRITER.record(EVENT_UPDATE, WRITER.words(2, 1) + b"renamed\0")
    recording = saved(with_rounds([*rounds()[:50], renaming + rounds()[50], *rounds()[51:]]))
    assert lines(recording.read("script", *FIELDS)) == expected()
    assert [event["name"] for event in recording.info()["events"]] == ["renamed"]


@pytest.mark.threads
def test_a_cut_is_told_of_once_and_all_before_it_is_read():
    result = saved(with_rounds(rounds()), cut=8).read("script", *FIELDS)
    assert [time for _, time in lines(result)] == [time for _, time in expected()]
    assert result.stderr.count("in the middle of a record") == 1


@pytest.mark.threads
def test_a_reader_may_stop_early():
    saved(with_rounds(rounds()))
    script = "trap '' PIPE; \"$@\" | head -n 50000"
    assert lines(run("sh", "-c", script, "sh", binary(), "script", *FIELDS)) == expected(50_000)


@pytest.mark.unsanitized
def test_it_is_read_all_the_same_where_no_thread_may_start():
    recording = Recording(saved(with_rounds(rounds())).path, user=True)
    assert lines(recording.read("script", *FIELDS, under=("prlimit", "--nproc=1"))) == expected()
