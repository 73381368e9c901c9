"""`sched`, which watches whole CPUs; `kvm stat`, on QEMU's own SVM; and paths through a kprobe."""

import json
import re
from collections import Counter

import pytest
from guests import X86_64, boot
from harness import Stacks, ringtap, run, tool
from intervals import (
    MILLISECOND,
    TURNS,
    assert_descriptors_have_their_paths,
    by_name,
    functions,
    lines_of,
)

MODULES = ("irqbypass", "kvm", "kvm-amd")
# Small windows keep an emulated reader ahead of its rings.
STACKS = "--call-graph dwarf,4096 -m 32M"


@pytest.fixture(scope="module")
def guest():
    names = ("system_calls", "wakers", "tiny_monitor")
    files = {f"/{name}.ko": X86_64.module(name) for name in MODULES}
    with boot(programs=map(X86_64.workload, names), files=files, cpu="qemu64,+svm,+npt") as guest:
        yield guest


@pytest.fixture(scope="module")
def hypervisor(guest):
    assert "load the module kvm_intel" in guest.run("! ringtap kvm stat record true").stderr
    guest.run("; ".join(f"insmod /{name}.ko" for name in MODULES))
    return guest


def test_a_kprobe_supplies_paths_and_is_removed(guest):
    output = guest.run("ringtap trace --json -m 2M -e write /bin/system_calls descriptors").stdout
    assert_descriptors_have_their_paths(lines_of(output))
    said = guest.run(r"! ringtap trace -m 2M -e %file ls $(printf '\033')é—$(seq -s x 99)").stderr
    assert '"\\x1bé—' + "x".join(map(str, range(1, 100))) + '"' in said
    assert guest.run("cat /sys/kernel/tracing/kprobe_events").stdout == ""


def test_the_whole_machine_is_traced_but_for_the_tracer(guest):
    output = guest.run("ringtap trace -a -s --json -- /bin/system_calls mixed", status=3).stdout
    rows = json.loads(output)["threads"]
    assert [row["count"] for row in rows if row["name"] == "getppid"] == [1000] * 2
    assert "epoll_wait" not in by_name(rows)


@pytest.mark.parametrize("target", ["", "-a"])
def test_each_wake_up_has_its_waker_and_stack(guest, target):
    output = guest.run(f"ringtap sched timehist {target} -gS --json {STACKS} wakers pipe").stdout
    *waits, summary = lines_of(output)
    ours = [wait for wait in waits if wait["comm"] == "sleeper"]
    roused = [wait for wait in ours if "rouse" in functions(wait["waker"] or {})]
    (row,) = (row for row in summary["threads"] if row["comm"] == "sleeper")

    assert summary["lost"] == 0
    assert len(roused) == TURNS
    for wait in roused:
        assert (wait["state"], wait["waker"]["comm"]) == ("whole", "wakers")
        assert functions(wait["waker"])[0] == "_start" and wait["slept"] > 0
    assert row["max"] >= max(wait["duration"] for wait in roused)
    assert row["no_start"] == 0


def test_a_timer_wakes_a_command_and_its_sleep_is_no_wait(guest):
    guest.run(f"ringtap sched record {STACKS} system_calls slow 5")
    path = guest.fetch("perf.data")
    waits = lines_of(ringtap("sched", "timehist", "-i", path, "-g", "--json").stdout)
    timed = [wait for wait in waits if "hrtimer_wakeup" in functions(wait["waker"] or {})]

    # A timer can expire before a thread has left its CPU, if the host holds that up.
    assert 2 <= len(timed) <= 5
    assert all(wait["waker"]["interrupt"] and wait["state"] == "whole" for wait in timed)
    assert {wait["comm"] for wait in waits} == {"system_calls"}
    assert max(wait["slept"] for wait in timed) > 10 * MILLISECOND
    assert re.search(
        r"^system_calls/\d+ waited longest at",
        ringtap("sched", "latency", "-i", path).stdout,
        re.MULTILINE,
    )
    folded = ringtap("export", "-i", path, "-f", "folded", "--view", "cpu-waits").stdout
    assert Stacks.parse(folded).under("dawdle").under("[runnable]")


def test_waits_add_up_to_what_the_kernel_has_counted(guest):
    """Two programs share one CPU. The second field of schedstat is the time spent waiting."""
    work = (
        "i=0; while [ $i -lt 6000 ]; do i=$((i + 1)); done; read -r _ waited _ </proc/$$/schedstat"
    )
    guest.run(f"echo '{work}; echo $$ $waited >>waited' >work")
    flags = "--json --call-graph none -m 4M"
    script = f"ringtap sched latency {flags} taskset 1 sh -c 'sh work & sh work; wait'"
    rows = {row["tid"]: row for row in json.loads(guest.run(script).stdout)["threads"]}
    lines = guest.run("cat waited").stdout.splitlines()
    ratios = [rows[int(tid)]["total"] / int(waited) for tid, waited in map(str.split, lines)]
    assert len(ratios) == 2 and all(0.7 < ratio < 2 for ratio in ratios)


def test_a_recording_without_switch_records_has_each_arrival_that_perf_sees(guest):
    guest.run("ringtap record -a -e sched:sched_switch,sched:sched_waking wakers pipe")
    path = guest.fetch("perf.data")
    rows = json.loads(ringtap("sched", "latency", "-i", path, "--json").stdout)["threads"]
    (row,) = (row for row in rows if row["comm"] == "sleeper")
    script = run(tool("perf"), "script", "-i", path, "-F", "trace", "--show-task-events").stdout
    script = script[: script.index(f"PERF_RECORD_EXIT({row['pid']}:{row['tid']})")]
    assert row["count"] == len(re.findall(rf"(next_pid=|==> .*:){row['tid']} ", script)) >= TURNS


def test_the_kernels_locks_are_named_by_their_type(guest):
    """Writers of one file take turns at its inode's lock."""
    script = "for i in 1 2 3 4; do dd if=/dev/zero of=big bs=4M count=6 conv=notrunc & done; wait"
    output = guest.run(f"ringtap lock --json {STACKS} sh -c '{script}'; rm big").stdout
    locks = [row for row in json.loads(output)["locks"] if row["type"] == "kernel rwsem"]
    (inode, *_) = (row for row in locks if "file_write_iter" in str(row.get("stacks")))
    assert inode["whole"] > 0 and inode["name"].startswith("0xffff")


def test_exits_are_counted_by_reason_port_and_address_for_each_vcpu(hypervisor):
    hypervisor.run("ringtap kvm stat record tiny_monitor")
    path = hypervisor.fetch("perf.data")

    def counts(*flags):
        summary = json.loads(ringtap("kvm", "stat", "report", "-i", path, "--json", *flags).stdout)
        assert summary["lost"] == 0
        return Counter({(row["vcpu"], row["name"]): row["count"] for row in summary["vcpus"]})

    reasons = counts()
    assert [reasons[vcpu, "io"] for vcpu in (0, 1)] == [130, 230]
    assert [reasons[vcpu, "hlt"] for vcpu in (0, 1)] == [1, 1]
    assert counts("--event", "ioport", "--vcpu", 1) == {
        (1, "0x3f8 write"): 200,
        (1, "0x60 read"): 30,
    }
    assert counts("--event", "mmio") == {(0, "0x8000 write"): 20, (1, "0x8000 write"): 20}
    text = ringtap("kvm", "stat", "report", "-i", path).stdout
    assert re.search(r"^io +360 ", text, re.MULTILINE) and "vCPU 1, thread tiny_monitor/" in text


def test_live_tables_add_up(hypervisor):
    script = "ringtap kvm stat live -a --json -d 0.2 sh -c 'tiny_monitor; sleep 1; tiny_monitor'"
    tables = lines_of(hypervisor.run(script).stdout)
    assert len(tables) > 1
    assert (
        sum(row["count"] for table in tables for row in table["exits"] if row["name"] == "io")
        == 720
    )
