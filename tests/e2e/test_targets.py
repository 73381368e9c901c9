"""Targets other than a plain command, all of which the tests start, and a sample's extra fields."""

import os
import tempfile
import time
from pathlib import Path

import pytest
from harness import (
    need_hardware,
    need_root,
    process_state,
    record,
    ringtap,
    run,
    tool,
    wait_until,
    with_tracefs,
    workload,
)
from perf_data import SAMPLE, PerfData
from puppets import (
    CALLS,
    SMALL_STACKS,
    accounted_for,
    ended,
    interrupted,
    launched,
    place_plugin,
    puppet,
    samples_by_thread,
    stopped,
    watching,
)


def listed(ids):
    return ",".join(map(str, ids))


def perf_script(*flags):
    return run(tool("perf"), "script", "-i", "perf.data", *flags).stdout.splitlines()


@pytest.mark.parametrize("user", [False, True])
def test_a_running_process_is_described_from_proc(user):
    with (
        puppet(2, user=user) as target,
        watching(*SMALL_STACKS, "-p", target.pid, user=user) as process,
    ):
        target.do("burn", 40)
        recording = interrupted(process)
        target.do("call", 1)
    recording.user = user
    assert recording.stacks().under("work", "spin").threads() == {"worker-0", "worker-1"}


def test_a_list_of_processes_has_those_once_and_no_other():
    with (
        puppet(2) as first,
        puppet() as second,
        puppet() as bystander,
        watching(*CALLS, "-p", listed([first.pid, second.pid]), "-p", first.pid) as process,
    ):
        for target in (first, second, bystander):
            target.do("call", 7)
        interrupted(process)
    assert samples_by_thread() == dict.fromkeys(first.workers + second.workers, 7)


@pytest.mark.parametrize("flags", [(), ("--per-thread",)])
def test_a_list_of_threads_has_those_and_no_other(flags):
    with puppet(3) as target, watching(*CALLS, *flags, "-t", listed(target.workers[1:])) as process:
        target.do("call", 7)
        interrupted(process)
    assert samples_by_thread() == dict.fromkeys(target.workers[1:], 7)


@pytest.mark.parametrize("flags", [(), ("--no-inherit",), ("--per-thread",)])
def test_later_threads_and_children_are_followed_unless_told_otherwise(flags):
    with puppet() as target, watching(*CALLS, *flags, "-p", target.pid) as process:
        later = {target.do("thread", 3): 3, target.do("child", 5): 5}
        target.do("call", 7)
        interrupted(process)
    assert samples_by_thread() == {target.workers[0]: 7, **({} if flags else later)}


@pytest.mark.parametrize("flag", ["--no-inherit", "--per-thread"])
def test_a_command_without_inheritance_is_its_main_thread(flag):
    with launched(*CALLS, flag) as (process, target):
        target.do("call", 7)
        target.do("rename", 3)
        ended(process)
    assert samples_by_thread() == {target.pid: 3}


def test_a_ring_that_hangs_up_is_drained_and_then_released():
    def rings():
        return Path(f"/proc/{process.pid}/maps").read_text().count("[perf_event]")

    with puppet(3) as target, watching(*CALLS, "--per-thread", "-p", target.pid) as process:
        at_first = rings()
        with stopped(process):
            target.do("retire", 7)
            wait_until(lambda: len(os.listdir(f"/proc/{target.pid}/task")) == 1)
        wait_until(lambda: rings() == at_first / 4)
        target.do("rename", 2)
        interrupted(process)
    assert samples_by_thread() == {target.pid: 2, **dict.fromkeys(target.workers, 7)}


@pytest.mark.parametrize("flags", [("-p",), ("--per-thread", "-p"), ("-t",)])
def test_the_recorder_ends_when_its_target_dies(flags):
    with puppet() as target, watching(*CALLS, *flags, target.workers[0]) as process:
        target.do("call", 3)
        target.process.kill()
        assert ended(process).info()["finished"]
    assert samples_by_thread() == {target.workers[0]: 3}


def test_beside_a_process_a_command_only_says_how_long():
    with puppet() as target, launched(*CALLS, "-p", target.pid) as (process, timer):
        target.do("call", 3)
        timer.do("call", 5)
        ended(process)
    assert samples_by_thread() == {target.workers[0]: 3}


def test_a_process_that_is_gone_is_named():
    with puppet() as target:
        pass
    result = ringtap("record", "-p", target.pid, status=125)
    assert f"there is no process {target.pid}" in result.stderr


@pytest.fixture
def cgroup():
    need_root()
    mounts = [line.split() for line in Path("/proc/self/mounts").read_text().splitlines()]
    roots = [m[1] for m in mounts if m[2] == "cgroup" and "perf_event" in m[3]]
    roots += [m[1] for m in mounts if m[2] == "cgroup2"]
    need_hardware(roots and os.access(roots[0], os.W_OK), "a cgroup hierarchy that can be written")
    path = Path(tempfile.mkdtemp(prefix="ringtap-test-", dir=roots[0]))
    yield path
    path.rmdir()


def test_a_cgroup_has_its_members_early_and_late_and_no_other(cgroup):
    with puppet() as early, puppet() as late, puppet() as bystander:
        (cgroup / "cgroup.procs").write_text(str(early.pid))
        with watching(*CALLS, "-G", cgroup.name) as process:
            (cgroup / "cgroup.procs").write_text(str(late.pid))
            for target in (early, late, bystander):
                target.do("call", 7)
            interrupted(process)
    assert samples_by_thread() == dict.fromkeys(early.workers + late.workers, 7)


def test_a_process_that_joins_a_cgroup_has_stacks_from_its_first_sample(cgroup):
    with puppet() as late, watching(*CALLS, "-g", "-G", cgroup.name) as process:
        with stopped(process):
            (cgroup / "cgroup.procs").write_text(str(late.pid))
            late.do("call", 7)
        recording = interrupted(process)
    assert recording.info()["stacks"]["whole"] == 7
    assert recording.stacks().under("work", "call").total() == 7


def test_a_soft_limit_on_descriptors_is_raised():
    limit = ("prlimit", "--nofile=1024:")
    with puppet(600) as target, watching(*CALLS, "-p", target.pid, under=limit) as process:
        target.do("call", 1)
        interrupted(process)
    assert samples_by_thread() == dict.fromkeys(target.workers, 1)


@pytest.mark.parametrize("flags", [(), ("--per-thread", "-m", 2)])
def test_a_hard_limit_on_descriptors_is_named(flags):
    with puppet(600) as target:
        limit = ("prlimit", "--nofile=1024:1024")
        result = ringtap("record", *flags, "-p", target.pid, under=limit, status=125)
    assert "1024" in result.stderr
    assert "ulimit" in result.stderr
    assert not os.listdir()


def test_attaching_to_restless_threads_misses_none_and_counts_none_twice():
    with puppet(4, program="relay") as target:
        for attempt in range(100):
            with watching(*CALLS, "-m", 16, "-p", target.pid) as process:
                target.do("call", 5)
                interrupted(process)
            assert list(samples_by_thread().values()) == [5] * 4, f"attempt {attempt}"


def test_attaching_to_restless_threads_counts_no_loss_twice():
    """It takes a sample on a CPU to learn that a thread has two sources there."""
    one_cpu = ("taskset", "-c", min(os.sched_getaffinity(0)))
    with puppet(4, program="relay", under=one_cpu) as target:
        for _ in range(10):
            with watching(*CALLS, "-m", 16, "-p", target.pid) as process:
                target.do("call", 1)
                with stopped(process):
                    target.do("call", 2000)
                info = interrupted(process).info()
            assert info["lost"] > 0
            assert accounted_for(info) == 4 * 2001


def outlive_main_thread(target):
    target.do("leave")
    wait_until(lambda: process_state(target.pid) == "Z")


def test_a_library_loaded_after_the_main_thread_exited_has_names():
    place_plugin()
    with launched(*SMALL_STACKS) as (process, target):
        outlive_main_thread(target)
        target.do("load", 50)
        assert ended(process).stacks().under("obey", "load", "in_plugin").total() > 25


@pytest.mark.parametrize("loads_first", [False, True])
def test_attaching_after_the_main_thread_exited_gives_names(loads_first):
    place_plugin()
    with puppet() as target:
        outlive_main_thread(target)
        if loads_first:
            target.do("load", 0)
        with watching(*SMALL_STACKS, "-p", target.pid) as process:
            target.do("load", 50)
            assert interrupted(process).stacks().under("obey", "load", "in_plugin").total() > 25


@pytest.mark.parametrize("seconds", [-20, 100000])
def test_a_time_namespace_holds_no_record_back(seconds):
    need_root()
    shifted = ("unshare", "--time", "--fork", f"--monotonic={seconds}")
    if run(*shifted, "true", status=None).returncode != 0:
        pytest.skip("time namespaces are forbidden here")
    with launched(*SMALL_STACKS, under=shifted) as (process, target):
        target.do("burn", 50)
        wait_until(lambda: Path("perf.data").exists() and samples_by_thread().total() > 25, 20)
        assert ended(process).stacks().of_thread("worker-0").share("work", "spin") > 0.8


def test_data_addresses_are_recorded():
    record("-e", "page-faults:u", "-c", 1, "-d", "--", workload("spin"), 1)
    addresses = {int(line.split()[0], 16) for line in perf_script("-F", "addr")}
    assert len(addresses) > 10


def test_branches_are_refused_where_nothing_records_them():
    result = ringtap("record", "-e", "cpu-clock", "-b", "--", "touch", "ran", status=125)
    assert "branch" in result.stderr
    assert not os.listdir()


@pytest.mark.parametrize(
    ("name", "clock"),
    [("CLOCK_MONOTONIC_RAW", time.CLOCK_MONOTONIC_RAW), ("realtime", time.CLOCK_REALTIME)],
)
def test_times_are_of_the_chosen_clock(name, clock):
    program = workload("spin")
    before = time.clock_gettime_ns(clock)
    data = PerfData(record("-e", "cpu-clock", "-k", name, "--", program, 10).path)
    times = [data.time(sample) for sample in data.records(SAMPLE)]
    assert before < min(times) < max(times) < time.clock_gettime_ns(clock)


def test_a_clock_that_an_event_cannot_take_is_named():
    flags = (*CALLS, "-k", "boottime", "--", "true")
    assert "-k to monotonic" in ringtap("record", *flags, under=with_tracefs(), status=125).stderr


def test_a_sample_has_its_cpu():
    cpu = max(os.sched_getaffinity(0))
    record("--sample-cpu", "--", workload("spin"), 10, under=("taskset", "-c", cpu))
    assert {int(line.strip("[] ")) for line in perf_script("-F", "cpu")} == {cpu}


def test_context_switches_are_recorded():
    with launched("--switch-events", *SMALL_STACKS) as (process, target):
        target.do("rename", 20)
        ended(process)
    lines = perf_script("--show-switch-events", "-F", "tid")
    switches = [line.split()[2] for line in lines if f"{target.pid} PERF_RECORD_SWITCH" in line]
    assert min(switches.count("IN"), switches.count("OUT")) >= 15
