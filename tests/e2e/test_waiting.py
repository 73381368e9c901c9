"""record --off-cpu: a loop of 30 ms of work, 50 ms of sleep and 20 ms on a mutex."""

import json

import pytest
from harness import (
    IS_ROOT,
    Recording,
    between,
    need_root,
    new_folder,
    paranoia,
    record,
    ringtap,
    run,
    tool,
    workload,
)

PHASES = ("work", "doze", "queue_up")
ROUNDS = 6


def record_loop(**options):
    output = new_folder() / "perf.data"
    return record(
        "--off-cpu", "-F", 1000, "--", workload("waits"), ROUNDS, output=output, **options
    )


def true_times(recording):
    return [float(word) for word in recording.result.stdout.split()]


def true_shares(recording):
    times = true_times(recording)
    return [100 * time / sum(times) for time in times]


def tolerance(recording):
    """3 points, and the share of the program's time that a hypervisor may have taken."""
    return 3 + 100 * recording.stolen / sum(true_times(recording))


def shares(stacks):
    times = [stacks.under(phase).total() for phase in PHASES]
    return [100 * time / sum(times) for time in times]


@pytest.fixture(scope="module")
def loop():
    need_root()
    return record_loop()


def test_wall_clock_time_is_shared_out_as_the_program_spent_it(loop):
    assert shares(loop.stacks()) == pytest.approx(true_shares(loop), abs=tolerance(loop))
    assert loop.stacks() == loop.stacks("--view", "wall")


def test_cpu_time_is_the_work_alone(loop):
    assert shares(loop.stacks("--view", "cpu"))[0] > 95 - 100 * loop.stolen / (ROUNDS * 30)


def test_waits_have_their_lengths_and_whole_stacks(loop):
    waiting = loop.stacks("--view", "waiting", "--no-inline")
    slept = true_times(loop)[1]
    # Less than 10 ms can be stolen unnoticed.
    assert waiting.under("doze").total() / 1000 == between(slept - loop.stolen - 15, slept + 1)
    assert waiting.under("queue_up", "pthread_mutex_lock").total() > 0
    assert {stack[1] for stack in waiting.under("doze")} == {"_start"}


def test_the_views_add_up_and_agree_with_the_export(loop):
    def weight(view):
        (event,) = json.loads(loop.read("report", "--json", "--view", view).stdout)["events"]
        assert event["unit"] == "nanoseconds"
        return event["weight"]

    assert weight("wall") == weight("cpu") + weight("waiting")
    assert loop.stacks().total() == pytest.approx(weight("wall") / 1000, rel=0.001)
    assert "of running and waiting" in loop.read("report").stdout


def test_the_table_leaves_out_the_kernels_way_to_a_wait(loop):
    def table(*flags):
        return loop.read("report", "--view", "waiting", *flags).stdout.partition("Call tree")[0]

    assert "doze" in table()
    assert table().count("[k]") < table("--percent-limit", 0.5).count("[k]")


def test_one_long_wait_is_not_noise_to_a_gate():
    short, long = (
        record("--off-cpu", "--", "sleep", time, output=new_folder() / "perf.data").path
        for time in (0.01, 1)
    )
    gate = ringtap("diff", "--view", "waiting", "--threshold", 5, short, long, status=1)
    assert "the total has grown" in gate.stderr


def test_a_gate_fails_on_a_view_with_nothing_in_it(loop):
    flags = ("--view", "waiting", "-e", "cpu-clock", "--threshold", 5)
    assert "no samples of off-cpu" in ringtap("diff", *flags, loop.path, loop.path, status=2).stderr


def test_a_wait_that_outlasts_the_recording_counts_until_its_end():
    need_root()
    recording = record("--off-cpu", "--", "sh", "-c", "sleep 5 >&- 2>&- & sleep 1")
    waited = recording.stacks("--view", "waiting").of_thread("sleep").total()
    assert waited > 1.5 * 1_000_000


@pytest.mark.parametrize("perf", ["perf", "perf-6.12"])
def test_perf_opens_the_file(loop, perf):
    script = run(tool(perf), "script", "-i", loop.path, "-G", "-F", "event").stdout.split()
    assert len(script) == loop.info()["samples"]
    assert set(script) == {"cpu-clock:", "off-cpu:"}


def test_an_ordinary_user_gets_lengths_and_hears_what_is_missing():
    if not IS_ROOT and paranoia() < 2:
        pytest.skip("here every user may look into the kernel")
    recording = record_loop(user=True)
    stacks = recording.stacks().of_thread("waits")
    truth = true_shares(recording)
    assert "no stacks" in recording.result.stderr
    # The work's own waits for a CPU have no stack either.
    assert 100 * stacks.share("[waiting]") > truth[1] + truth[2] - tolerance(recording)
    assert stacks.under("work").total() / 1000 == recording.samples_for(ROUNDS * 30, 1000, rel=0.25)


def test_what_cannot_show_waits_says_so():
    refusal = ringtap("record", "--off-cpu", "-e", "page-faults", "true", status=125)
    assert "cpu-clock" in refusal.stderr
    plain = Recording(record("--", workload("spin"), 5).path)
    assert "--off-cpu" in plain.read("report", "--view", "waiting", status=1).stderr
