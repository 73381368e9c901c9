"""Linux 5.10, whose mappings carry no build ids and whose samples of counts are not inherited.

Debian's has PERF_FORMAT_LOST as a backport. A preloaded library takes that away again.
"""

import os
import re
from pathlib import Path

import pytest
from guests import OLD_KERNEL, X86_64, boot
from harness import REPOSITORY, run, tool
from workers import GETPPID, assert_worked, work_once, worker

BUILD = Path(os.environ.get("RINGTAP", REPOSITORY / "build/ringtap")).absolute().parent
RATE = "-F 1000"
RECORDER = "$(cat /run/recorder)"


@pytest.fixture(scope="module")
def guest():
    programs = [X86_64.workload(name) for name in ("on_cue", "storm", "waits")]
    files = {"/no_lost_format.so": X86_64.workload("no_lost_format", "-shared", "-fPIC")}
    files["/ringtap-static"] = BUILD / "ringtap-static"
    with boot(programs=programs, files=files, kernel=OLD_KERNEL) as guest:
        assert guest.run("uname -r").stdout.startswith("5.10.")
        yield guest


@pytest.fixture(params=[True, False], ids=["updated", "original"])
def counts_losses(request, guest):
    """Whether ringtap finds PERF_FORMAT_LOST during the test."""
    if request.param:
        yield True
        return
    guest.run("""
        mv /bin/ringtap /run/ringtap
        printf '#!/bin/sh\\nLD_PRELOAD=/no_lost_format.so exec /run/ringtap "$@"' >/bin/ringtap
        chmod +x /bin/ringtap
    """)
    yield False
    guest.run("mv /run/ringtap /bin/ringtap")


def attrs(recording):
    return run(tool("perf"), "evlist", "-v", "-i", recording.path).stdout


def test_a_command_has_names_on_both_sides_of_the_kernel(guest):
    recording = guest.record(f"{RATE} -- sh -c '{work_once('w')}; storm 1 100000'")
    assert_worked(recording.stacks(), "w")
    assert recording.stacks().under("call_repeatedly", "syscall").under("do_syscall_64")
    assert "work" in guest.run("ringtap report").stdout.split()


def test_the_static_binary_records_and_reports(guest):
    guest.run(f"/ringtap-static record {RATE} -o static.data -- sh -c '{work_once('w')}'")
    assert "work" in guest.run("/ringtap-static report -i static.data").stdout.split()


def test_mappings_get_the_build_ids_that_the_kernel_leaves_out(guest):
    recording = guest.record(f"{RATE} -- sh -c '{work_once('w')}'")
    notes = run("readelf", "-n", X86_64.workload("on_cue")).stdout
    build_id = re.search(r"Build ID: (\w+)", notes)[1]
    events = run(tool("perf"), "script", "--show-mmap-events", "-F", "tid", "-i", recording.path)
    assert re.search(rf"<{build_id}>.* /bin/on_cue\n", events.stdout)


def test_two_programs_at_one_path_keep_their_own_names(guest):
    first = "cp /bin/on_cue same; echo | ./same first"
    second = "cp /bin/storm next; mv next same; ./same 1 100000"
    stacks = guest.record(f"{RATE} -- sh -c '{first}; {second}'").stacks()
    assert_worked(stacks, "first")
    assert stacks.under("call_repeatedly", "syscall")
    assert not stacks.of_thread("first").under("call_repeatedly")


def test_an_ordinary_user_attaches(guest):
    paranoid = guest.setting("/proc/sys/kernel/perf_event_paranoid", 2)
    with paranoid, worker(guest, "own", user=True) as own:
        cue = "echo >own.in; read line <own.out"
        recording = guest.record(f"{RATE} -p {own.pid} -- sh -c '{cue}'", user=True)
    assert_worked(recording.stacks(), "own")
    assert recording.info()["events"][0]["user_only"]


def test_the_whole_machine_has_old_and_new_processes(guest):
    with worker(guest, "old") as old, guest.recorder("-F 500 -a") as recording:
        old.work()
        guest.run(work_once("new"))
    assert_worked(recording.stacks(), "old")
    assert_worked(recording.stacks(), "new")


@pytest.mark.usefixtures("counts_losses")
def test_waits_have_their_stacks_and_lengths(guest):
    recording = guest.record("--off-cpu -F 200 -- waits 3")
    slept = float(recording.result.stdout.split()[1])
    dozing = recording.stacks("--view", "waiting", "--no-inline").under("doze")
    assert {stack[1] for stack in dozing} == {"_start"}
    # A sleep of 50 ms begins a little before its thread leaves the CPU.
    assert 50 < dozing.total() / 1000 < slept + 1


@pytest.mark.parametrize(("modifiers", "inherits"), [("P", True), ("PS", False)])
def test_only_what_the_kernel_lacks_is_given_up(guest, counts_losses, modifiers, inherits):
    said = attrs(guest.record(f"{RATE} -e cpu-clock:{modifiers} -- true"))
    assert "precise_ip: 3" in said
    assert ("inherit: 1" in said, "|LOST" in said) == (inherits, counts_losses)
    assert "exclude_" not in said


@pytest.mark.usefixtures("counts_losses")
def test_a_missing_counter_is_named_as_the_cause(guest):
    said = guest.run("ringtap record -e instructions:P -- true", status=125).stderr
    assert "no counter for instructions" in said


def test_a_recording_without_losses_has_every_call(guest, counts_losses):
    info = guest.record(f"{GETPPID} -- storm 2 500").info()
    assert (info["samples"], info["lost"], info["lost_is_exact"]) == (1000, 0, counts_losses)


def test_losses_add_up_and_are_called_exact_only_if_the_kernel_counts_them(guest, counts_losses):
    """A ring reports its losses ahead of the next record that fits, which is the last call's."""
    with guest.recorder(f"{GETPPID} -m 2 -C 1 --filter 'comm == \"storm\"'") as recording:
        guest.run(f"""
            kill -STOP {RECORDER}
            until grep -q stopped /proc/{RECORDER}/status; do usleep 1000; done
            taskset -c 1 storm 1 3000
            kill -CONT {RECORDER}
            until ringtap script 2>/dev/null | grep -q storm; do usleep 10000; done
            taskset -c 1 storm 1 1
        """)
    info = recording.info()
    assert info["lost"] > 2000
    assert info["samples"] + info["lost"] == 3001
    assert info["lost_is_exact"] == counts_losses
    assert (f"at least {info['lost']:,} lost" in recording.result.stderr) != counts_losses


@pytest.mark.parametrize("target", ["", "-a"])
def test_stat_counts_exactly(guest, target):
    events = "task-clock,syscalls:sys_enter_getppid,cycles:P"
    text = guest.run(f"ringtap stat -x, {target} -e {events} storm 3 1000").stderr
    assert [line.split(",")[0] for line in text.splitlines()][1:] == ["3000", "<not supported>"]
