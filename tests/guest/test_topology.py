"""Two packages, each a NUMA node with two cores: readers, their placement, and CPU hotplug."""

import contextlib
import json
import re
from collections import Counter

import pytest
from guests import X86_64, boot
from harness import run, tool
from workers import GETPPID, assert_worked, work_once

NODES = ["0-1", "2-3"]
CPUS = ["0", "1", "2", "3"]
RECORDER = "/proc/$(cat /run/recorder)"
MEMORY = f"{RECORDER}/numa_maps"


@pytest.fixture(scope="module")
def guest():
    programs = [X86_64.workload("on_cue"), X86_64.workload("storm")]
    with boot(programs=programs, two_nodes=True) as guest:
        yield guest


def storm_on(guest, cpus, calls=1000):
    guest.run("\n".join(f"taskset -c {cpu} storm 1 {calls}" for cpu in cpus))


def wait_for(guest, condition):
    guest.run(f"for try in $(seq 600); do {condition} && exit; sleep 0.1; done; exit 1")


def cpus_of_readers(guest):
    script = f"""
        for task in {RECORDER}/task/*; do
            ! grep -qx ringtap-reader $task/comm || grep Cpus_allowed_list $task/status
        done
    """
    return sorted(line.split()[1] for line in guest.run(script).stdout.splitlines())


def bound_memory(guest):
    """{the node that memory is bound to: the nodes that its pages are on}"""
    nodes = {}
    for line in guest.run(f"cat {MEMORY}").stdout.splitlines():
        if bound := re.search(r" bind:(\S+)", line):
            nodes.setdefault(bound[1], set()).update(re.findall(r" N(\d+)=", line))
    return nodes


def storm_by_perf(recording):
    """storm's samples by CPU and event, as stock perf reads them."""
    script = run(tool("perf"), "script", "-i", recording.path, "-F", "comm,cpu,event").stdout
    found = re.findall(r"^ *storm +\[(\d+)\] +syscalls:(\w+)", script, re.MULTILINE)
    return Counter((int(cpu), event) for cpu, event in found)


@pytest.mark.parametrize(
    ("flags", "readers"),
    [
        ("--threads=cpu", ["0-3"] * 4),
        ("--threads=core", ["0-3"] * 4),
        ("--threads=package", ["0-3"] * 2),
        ("--threads=numa", ["0-3"] * 2),
        ("--threads=cpu --affinity=cpu", CPUS),
        ("--threads=cpu --affinity=node", sorted(NODES * 2)),
        ("--threads=numa --affinity=node", NODES),
    ],
)
def test_readers_are_shared_out_and_count_exactly(guest, flags, readers):
    with guest.recorder(f"{GETPPID} -a --sample-cpu {flags}") as recording:
        storm_on(guest, CPUS)
        assert cpus_of_readers(guest) == readers
    assert recording.stacks().of_thread("storm").total() == 4000
    assert storm_by_perf(recording) == {(cpu, "sys_enter_getppid"): 1000 for cpu in range(4)}


def test_readers_account_for_all_that_tiny_rings_lose(guest):
    info = guest.record(f"{GETPPID} --threads=numa -m 2 -- storm 4 10000").info()
    assert info["samples"] + info["lost"] + info["dropped"] == 40000


@pytest.mark.parametrize(("affinity", "places"), [("node", NODES), ("cpu", CPUS)])
def test_affinity_places_the_readers_and_binds_their_memory(guest, affinity, places):
    flags = f"""{GETPPID} --filter 'comm == "storm"' -a --affinity={affinity}"""
    with guest.recorder(flags) as recording:
        storm_on(guest, CPUS)
        assert cpus_of_readers(guest) == places
        assert "0-3" in guest.run(f"grep Cpus_allowed_list {RECORDER}/status").stdout
        wait_for(guest, f"grep -q 'bind:0.* N0=' {MEMORY} && grep -q 'bind:1.* N1=' {MEMORY}")
        assert bound_memory(guest) == {"0": {"0"}, "1": {"1"}}
    assert recording.info()["samples"] == 4000


def test_nothing_is_bound_without_affinity(guest):
    with guest.recorder(f"{GETPPID} -a"):
        storm_on(guest, CPUS)
        assert bound_memory(guest) == {}
        assert "0-3" in guest.run(f"grep Cpus_allowed_list {RECORDER}/status").stdout


def offline(guest, cpu):
    return guest.setting(f"/sys/devices/system/cpu/cpu{cpu}/online", 0)


def wait_until_recorded(guest, cpu):
    """A program's name reaches the file only from a CPU whose events are open."""
    guest.run("ln -sf /bin/storm is-back")
    wait_for(guest, f"taskset -c {cpu} ./is-back 1 0 && grep -q is-back perf.data")


@pytest.mark.parametrize("flags", ["-a", "-C 0,2-3", "-a --threads=numa", "-a --affinity=cpu"])
def test_gap_in_the_online_cpus(guest, flags):
    with offline(guest, 1), guest.recorder(f"{GETPPID} --sample-cpu {flags}") as recording:
        storm_on(guest, (0, 2, 3))
    assert storm_by_perf(recording) == {(cpu, "sys_enter_getppid"): 1000 for cpu in (0, 2, 3)}


def test_only_offline_cpus_is_an_error(guest):
    with offline(guest, 1):
        assert "online" in guest.run("! ringtap record -C 1 -- true").stderr


def test_command_is_followed_onto_a_cpu_that_comes_online(guest):
    with offline(guest, 1):
        script = "echo 1 >/sys/devices/system/cpu/cpu1/online; taskset -c 1 storm 1 1000"
        recording = guest.record(f"{GETPPID} --sample-cpu -- sh -c '{script}'")
    assert storm_by_perf(recording) == {(1, "sys_enter_getppid"): 1000}


def test_cpu_that_was_offline_at_the_start_is_recorded(guest):
    with contextlib.ExitStack() as away:
        away.enter_context(offline(guest, 1))
        with guest.recorder("-F 250 -a") as recording:
            away.close()
            wait_until_recorded(guest, 1)
            guest.run(f"taskset -pc 1 $$; {work_once('returned')}")
    assert_worked(recording.stacks(), "returned")


@pytest.mark.parametrize("events", [["enter"], ["enter", "exit"]], ids=["one", "two"])
def test_cpu_goes_away_and_comes_back(guest, events):
    events = [f"sys_{event}_getppid" for event in events]
    flags = " ".join(f"-e syscalls:{event}" for event in events)
    with guest.recorder(f"{flags} -c 1 -a --sample-cpu") as recording:
        storm_on(guest, [1], 300)
        with offline(guest, 1):
            storm_on(guest, [2], 50)
        wait_until_recorded(guest, 1)
        storm_on(guest, [1], 4000)
    expected = {(cpu, event): calls for event in events for cpu, calls in ((1, 4300), (2, 50))}
    assert storm_by_perf(recording) == expected
    counts = [event["samples"] for event in recording.info()["events"]]
    assert len(counts) == len(events)
    assert min(counts) >= 4350


# Each CPU makes calls of its own order of magnitude, so a sum shows whose are in it.
UNEVEN_WORK = "taskset -c 0 sh -c '{}'".format(
    "; ".join(f"taskset -c {cpu} storm 1 {10 ** (cpu + 1)}" for cpu in range(4))
)
CALLS = "syscalls:sys_enter_getppid"


def stat_uneven_work(guest, flags):
    return guest.run(f"ringtap stat {flags} {UNEVEN_WORK}").stderr.splitlines()


def test_stat_sums_by_core(guest):
    lines = stat_uneven_work(guest, f"-x, -C 1-3 --per-core -r2 -e {CALLS},cycles,duration_time")
    rows = [line.split(",") for line in lines]
    # The number of the second package's die depends on the kernel.
    assert [(re.sub(r"-D\d+", "", row[0]), row[1], row[2]) for row in rows if row[4] == CALLS] == [
        ("S0-C1", "1", "100"),
        ("S1-C0", "1", "1000"),
        ("S1-C1", "1", "10000"),
    ]
    assert [row[4] for row in rows] == [CALLS, "cycles", "duration_time", *[CALLS, "cycles"] * 2]
    assert rows[1][:3] == ["S0-D0-C1", "0", "<not supported>"]


@pytest.mark.parametrize(
    ("level", "labels"), [("socket", "S0 S1"), ("die", r"S0-D0 S1-D\d"), ("node", "N0 N1")]
)
def test_stat_sums_intervals_by_package(guest, level, labels):
    lines = stat_uneven_work(guest, f"-j -C 1-3 --per-{level} -I100 -e {CALLS}")
    sums = Counter()
    for row in map(json.loads, lines):
        sums[row[level], row["aggregate-number"]] += float(row["counter-value"])
    assert re.fullmatch(labels, " ".join(label for label, _ in sums))
    assert [(cpus, count) for (_, cpus), count in sums.items()] == [(1, 100), (2, 11000)]


def test_stat_has_perfs_columns_for_cores_and_sockets(guest):
    script = f"ringtap stat -C 2-3 --per-$level -I10 --interval-count 1 -e {CALLS}"
    lines = guest.run(f"for level in core socket; do {script}; done").stderr.splitlines()
    assert lines[0] == "#           time core               cpus             counts unit events"
    assert re.match(rf".{{16}} S1-D\d-C0 {{14}}1 {{18}}0 {{6}}{CALLS}", lines[1])
    assert lines[3] == "#           time socket cpus             counts unit events"
    assert re.match(rf".{{16}} S1 {{8}}2 {{18}}0 {{6}}{CALLS}", lines[4])


def test_stat_has_the_cpu_time_of_each_socket_and_of_a_cgroup(guest):
    events = "-x, -e user_time,system_time"
    work = f"taskset -c 3 sh -c '{work_once('busy')}' >/dev/null"
    text = guest.run(f"""
        mkdir /sys/fs/cgroup/timed
        echo +pids >/sys/fs/cgroup/cgroup.subtree_control
        ringtap stat -a --per-socket {events} ringtap stat -G timed {events} \\
            sh -c "echo 0 >/sys/fs/cgroup/timed/cgroup.procs; {work}"
    """).stderr
    rows = [line.split(",") for line in text.splitlines()]
    assert int(rows[0][0]) > 0
    assert [(row[0], row[1], row[4]) for row in rows[2:]] == [
        (socket, "2", event) for socket in ("S0", "S1") for event in ("user_time", "system_time")
    ]
    assert int(rows[4][2]) > 0


def test_stat_shows_the_machines_threads_that_counted_something(guest):
    text = guest.run(f"ringtap stat -x, -a --per-thread -e {CALLS} storm 2 50").stderr
    # The command is held as a copy of ringtap while the threads are listed.
    assert re.fullmatch(rf"ringtap-\d+,100,,{CALLS},.*\n", text)


def test_stat_reads_a_shared_counter_once_in_each_package(guest):
    """The PMU is made up, so each CPU has a count of its own, which shows whose was taken."""
    guest.run("""
        mkdir -p made-up/bus/event_source/devices/meter/events
        cd made-up/bus/event_source/devices/meter
        echo 2 >type
        echo config=$(cat /sys/kernel/tracing/events/syscalls/sys_enter_getppid/id) >events/shared
        echo 1 >events/shared.per-pkg
        echo 0.5 >events/shared.scale
    """)
    work = "; ".join(f"taskset -c {cpu} storm 1 {2 * 10**cpu}" for cpu in range(4))

    def counts(flags):
        command = f"ringtap stat -x, {flags} -e syscalls:sys_enter_getppid,shared"
        script = f"SYSFS_PATH=/tmp/made-up {command} taskset -c 1 sh -c '{work}'"
        return [line.split(",") for line in guest.run(script).stderr.splitlines()]

    assert counts("-a")[1][0] == "101.00"
    assert counts("-C 0,3")[1][0] == "1001.00"
    by_cpu = [row[1] for row in counts("-a -A")[4:]]
    assert by_cpu == ["1.00", "<not counted>", "100.00", "<not counted>"]
