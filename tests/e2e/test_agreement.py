"""One recording gives the same shares, units, warnings and date in every output."""

import gzip
import random
import signal
import time
from pathlib import Path

import outputs
import pytest
import specimens
import synthetic as s
import test_firefox
import test_html
from harness import (
    Recording,
    Stacks,
    finish,
    hear,
    killed_recording,
    process_state,
    record,
    recorder,
    tell,
    wait_until,
    workload,
)
from outputs import EVENTS, TIME, Output

pytestmark = pytest.mark.once

SECOND, MILLISECOND = 10**9, 10**6
CLOCK, PAGE_FAULTS, SWITCHES = 0, 2, 3
FUNCTIONS = ("alpha", "bravo", "charlie", "delta", "echo")
CODE = 2**63
START, DATE = 500 * SECOND, 1_700_000_000  # One instant, by the samples' clock and as a date.


class Script:
    """Makes up a recording, and keeps the weight of each stack in it."""

    def __init__(self, event, has_waits=False):
        fields = s.USUAL | s.IDENTIFIER
        events = [s.Event("ticks", fields, config=event, clock=time.CLOCK_MONOTONIC)]
        events += [s.Event("off-cpu", fields, (2,), config=SWITCHES)] * has_waits
        self.writer = writer = s.Writer(events)
        self.now = START
        self.running, self.waiting = Stacks(), Stacks()
        self.records = writer.comm("app")
        for index, name in enumerate(FUNCTIONS):
            symbol = writer.pack("QIHH", CODE + 64 * index, 64, 1, 0) + name.encode() + b"\0"
            self.records += writer.sideband(specimens.KERNEL_SYMBOL, symbol)

    def sample(self, stack, **options):
        chain = [CODE + 64 * FUNCTIONS.index(name) + 8 for name in reversed(stack)]
        sample = self.writer.sample(s.KERNEL, *chain, time=self.now, **options)
        self.records += specimens.with_misc(sample, specimens.WHOLE)

    def run(self, stack, period):
        self.now += period
        self.sample(stack, period=period)
        self.running[("app", *stack)] += period

    def wait(self, stack, length):
        self.sample(stack, event=1)
        for misc, delay in ((specimens.SWITCHES_OUT, 0), (0, length)):
            self.now += delay
            self.records += self.writer.sideband(specimens.SWITCH, b"", misc, time=self.now)
        self.waiting[("app", *stack)] += length

    def lose(self, *counts):
        body = self.writer.words(*counts)
        self.records += self.writer.record(specimens.PRIVATE, body, specimens.LOSSES)

    def save(self, wrap=bytes, **options):
        """The clock data dates from a minute before the samples."""
        clock = self.writer.pack("II", 1, time.CLOCK_MONOTONIC)
        clock += self.writer.words((DATE - 60) * SECOND, START - 60 * SECOND)
        features = {**self.writer.usual_features(), s.CLOCK_DATA: clock}
        data = specimens.our_file(self.writer, self.records, features=features, **options)
        path = Path("made-up.data").absolute()
        path.write_bytes(wrap(data))
        return Recording(path)


def random_script(seed, event, varies=False, has_waits=False):
    """Where periods vary, the functions with the fewest samples tend to weigh the most."""
    chance, script = random.Random(seed), Script(event, has_waits)
    period = chance.randrange(100_000, MILLISECOND)
    stacks = [(name,) for name in FUNCTIONS]
    stacks += [tuple(chance.choices(FUNCTIONS, k=chance.randint(2, 6))) for _ in range(5)]
    for stack in stacks:
        count = chance.randint(1, 40)
        for _ in range(count):
            script.run(stack, chance.randrange(period) * 100 // count**2 + 1 if varies else period)
        if has_waits:
            script.wait(stack, chance.randrange(MILLISECOND, 200 * MILLISECOND))
    return script


def check_outputs(recording, expected, *flags):
    for read in outputs.READERS:
        found, where = read(recording, set(expected.shares), *flags), read.__name__
        assert found.warnings == expected.warnings, where
        assert found.dates in (None, expected.dates), where
        assert found.unit in (None, expected.unit), where
        # The coarsest output has one decimal for a share, and three digits for a time.
        assert found.shares == pytest.approx(expected.shares, abs=0.1), where
        for name, weight in found.weights.items():
            slack = 0.0051 if expected.unit == TIME else 0
            assert weight == pytest.approx(expected.weights[name], rel=slack), where
    for command in (["script"], ["report", "-q"]):
        assert outputs.warnings_on_stderr(recording.read(*command)) == expected.warnings
    info = recording.info()
    assert outputs.warnings_in_json(info) == expected.warnings
    assert outputs.dates_in_json(info) == expected.dates
    text = recording.read("info").stdout
    assert outputs.dates_in(text) == expected.dates
    for label, rest in (warning.split(": ", 1) for warning in expected.warnings):
        assert f"\n{label:12}{rest}\n" in text


def truth(stacks, unit, warnings=(), dates=(DATE,)):
    return outputs.with_stacks(Output(list(warnings), list(dates), unit), stacks, FUNCTIONS)


@pytest.mark.parametrize(
    ("seed", "event", "unit", "varies"),
    [
        (1, CLOCK, TIME, False),
        (2, CLOCK, TIME, True),
        (3, PAGE_FAULTS, EVENTS, False),
        (4, PAGE_FAULTS, EVENTS, True),
    ],
)
def test_shares_follow_periods(seed, event, unit, varies):
    script = random_script(seed, event, varies)
    recording = script.save()
    check_outputs(recording, truth(script.running, unit))

    samples, numbers = recording.info()["samples"], Stacks.parse(recording.read("export").stdout)
    assert recording.stacks().total() == samples
    if varies:
        scale = 1000 if unit == TIME else 1
        assert numbers.total() == pytest.approx(script.running.total() / scale, abs=len(numbers))
    else:
        assert numbers.total() == samples


@pytest.mark.parametrize(("seed", "view"), [(5, "wall"), (6, "waiting"), (7, "cpu")])
def test_views_of_waiting_time(seed, view):
    script = random_script(seed, CLOCK, has_waits=True)
    stacks = {"cpu": script.running, "waiting": script.waiting}
    stacks["wall"] = Stacks(script.running + script.waiting)
    check_outputs(script.save(), truth(stacks[view], TIME), "--view", view)


@pytest.mark.parametrize(
    ("tail", "cause"),
    [
        ((), "could not be stored by the kernel: sample less often, or use larger rings"),
        ((1,), "skipped by the kernel, though the rings had room: sample less often"),
    ],
    ids=["an older file", "the rings had room"],
)
def test_losses(tail, cause):
    script = random_script(8, CLOCK)
    samples = script.save().info()["samples"]
    script.lose(2 * samples, samples, 1234, 0, 1, *tail)
    script.records += script.writer.sideband(s.THROTTLE, bytes(24), time=script.now)
    warnings = [
        f"Lost: {2 * samples:,} samples (50.0%) {cause}",
        f"Dropped: {samples:,} samples (25.0%) outran the output: "
        "use a faster disk, or sample less often",
        "Lost: 1,234 records of threads and mappings: some names may be missing",
        "Throttled: 1 time by the kernel, so some time went unsampled: sample less often",
    ]
    check_outputs(script.save(), truth(script.running, TIME, warnings))


def test_a_snapshot_s_losses_call_for_smaller_rings():
    script = random_script(8, CLOCK)
    script.writer.events[0].overwrites = True
    script.lose(1, 0, 0, 0, 1)
    assert "paused for a snapshot: smaller rings" in script.save().read("report").stdout


def test_damage():
    def with_a_wrong_checksum(data):
        packed = bytearray(gzip.compress(data))
        packed[-8] ^= 1
        return packed

    script = random_script(9, PAGE_FAULTS, varies=True)
    script.records += script.writer.record(s.SAMPLE, script.writer.words(1))
    warnings = [
        "Damaged: the gzip around the file is cut or corrupt, so what it gave may be wrong",
        "Damaged: 1 sample could not be decoded: copy the file again",
    ]
    check_outputs(script.save(with_a_wrong_checksum), truth(script.running, EVENTS, warnings))


def check_against_the_report(recording, functions, unit, labels):
    """For a real recording, whose shares are not known in advance."""
    expected = outputs.report_json(recording, functions)
    assert set(expected.shares) == functions
    assert expected.unit == unit
    assert {warning.split(":")[0] for warning in expected.warnings} >= labels
    assert expected.dates == [pytest.approx(time.time(), abs=600)]
    check_outputs(recording, expected)


def test_a_real_event_whose_period_the_kernel_varies():
    recording = record("-e", "page-faults", "-F", 1000, "-g", "--", workload("paces"))
    check_against_the_report(recording, {"quickly", "slowly"}, EVENTS, set())


def test_real_waits():
    recording = record("--off-cpu", "--", workload("waits"), 1)
    check_against_the_report(recording, {"main"}, TIME, set())


def test_a_real_recorder_that_was_killed():
    check_against_the_report(killed_recording(), {"main"}, TIME, {"Unfinished"})


def test_a_real_ring_that_overflowed():
    script = f"echo ready; read go; {workload('spin')} 300; echo done; read go"
    with recorder("-m", 16, "--call-graph", "dwarf,4096", script=script) as process:
        hear(process)
        process.send_signal(signal.SIGSTOP)
        wait_until(lambda: process_state(process.pid) == "T")
        tell(process)
        hear(process)
        process.send_signal(signal.SIGCONT)
        finish(process, feed="\n")
    recording = Recording(Path("perf.data").absolute())
    check_against_the_report(recording, set(), TIME, {"Lost"})
    assert not recording.info()["rings_had_room"]
    assert "use larger rings" in recording.read("report").stdout


def test_a_range_holds_the_part_of_a_wait_that_lies_in_it():
    script = Script(CLOCK, has_waits=True)
    script.run(("alpha",), MILLISECOND)
    script.wait(("bravo",), 3 * SECOND)
    script.wait(("charlie",), SECOND)
    script.run(("alpha",), MILLISECOND)
    recording = script.save()

    samples = test_firefox.samples_of(test_firefox.export(recording))
    page = test_html.Page(recording)
    page.type("3")
    for start, end, expected in [
        (1000, 2000, {"bravo": 1000}),
        (2500, 3250, {"bravo": 500, "charlie": 250}),
    ]:
        found = Stacks()
        for stack, at, weight in samples:
            if start <= at < end:
                found[stack[0]] += weight
        assert found == pytest.approx(expected, abs=1)

        page.drag(start / 4000, end / 4000)
        rows = page.each("#rows tr", "[it.cells[4].textContent, it.cells[2].title]")
        found = {name: test_html.milliseconds_in(cost) for name, cost in rows}
        assert {name: found[name] for name in FUNCTIONS if name in found} == pytest.approx(
            expected, abs=15
        )


def test_a_recording_lasts_until_its_last_wait_ends():
    script = Script(CLOCK, has_waits=True)
    script.run(("alpha",), MILLISECOND)
    script.wait(("bravo",), 3 * SECOND)
    recording = script.save()
    for command in (["info"], ["export", "-f", "svg"], ["export", "-f", "firefox"]):
        assert " over 3.00 s" in recording.read(*command).stdout
    assert " over 3.00 s" in test_html.Page(recording).text("#facts")
    assert "off-cpu: 1 sample\n" in recording.read("info").stdout


def test_days_of_waiting_make_a_firefox_profile_of_bounded_size():
    script = Script(CLOCK, has_waits=True)
    script.run(("alpha",), MILLISECOND)
    script.wait(("bravo",), 10**6 * SECOND)
    (thread,) = test_firefox.export(script.save(), "--view", "waiting")["threads"]
    assert thread["samples"]["length"] <= 400_001
    assert sum(thread["samples"]["weight"]) == pytest.approx(10**9)
