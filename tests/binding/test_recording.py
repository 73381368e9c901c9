"""Recording commands and blocks. Tracepoints give exact counts, whatever the machine's load."""

import contextlib
import ctypes
import os
import signal
import subprocess
import threading
import time
from collections import Counter
from pathlib import Path

import harness
import pytest

import ringtap
from ringtap import Query

GETPPID = "syscalls:sys_enter_getppid"


def call(times):
    for _ in range(times):
        os.getppid()


def descriptors():
    return len(os.listdir("/proc/self/fd"))


def test_a_command_is_recorded_with_its_children_and_status():
    command = ["sh", "-c", f"{harness.workload('spin')} 50; exit 3"]
    recording = ringtap.record(command, events="cpu-clock", period=500_000, user_only=True)
    stacks = [[frame.function for frame in sample.stack] for sample in recording]
    assert recording.returncode == 3
    assert any(stack[:2] == ["spin", "main"] and stack[-1] == "_start" for stack in stacks)
    assert set(recording.columns("period")["period"]) == {500_000}
    assert "[kernel.kallsyms]" not in recording.columns("binary")["binary"].values
    assert recording.info().command_line.startswith("sh -c ")
    assert harness.Recording(Path("perf.data")).stacks().total() == len(stacks)


def test_options_reach_the_file():
    options = {"frequency": 123, "call_graph": "none", "compression_level": 3, "ring_pages": 16}
    recording = ringtap.record([harness.workload("spin"), "50"], path=Path("own.data"), **options)
    attr = harness.run("perf", "evlist", "-v", "-i", "own.data").stdout
    assert "sample_freq }: 123," in attr
    assert "CALLCHAIN" not in attr
    assert b"\x28\xb5\x2f\xfd" in Path(recording.path).read_bytes()


def test_a_block_is_recorded_from_its_start_to_its_end():
    before = descriptors()
    call(7)
    with ringtap.record(events=GETPPID, call_graph="dwarf") as recording:
        call(5)
        with pytest.raises(ringtap.BusyError, match="after the with block"):
            recording.table()
    call(7)
    stacks = [[f.function for f in sample.stack if f.kind == "interpreted"] for sample in recording]
    assert [stack[0] for stack in stacks] == ["call"] * 5
    recording.close()
    assert descriptors() == before


def test_a_block_has_old_and_new_threads_and_children_but_not_the_recorder():
    go = threading.Event()
    old = threading.Thread(target=lambda: (go.wait(), call(2)))
    new = threading.Thread(target=call, args=(3,))
    old.start()
    with ringtap.record(events=[GETPPID, "raw_syscalls:sys_enter"]) as recording:
        ours = {thread.native_id for thread in threading.enumerate() if thread.name == "ringtap"}
        go.set()
        new.start()
        old.join()
        new.join()
        subprocess.run([harness.workload("storm"), "1", "4"], check=True)
    calls = Counter(recording.columns("tid", query=Query(event=GETPPID))["tid"])
    assert (calls[old.native_id], calls[new.native_id]) == (2, 3)
    assert recording.table(query=Query(event=GETPPID, comm="storm")).cost.samples == 4
    columns = recording.columns("tid", "comm")
    assert len(ours) == 1
    assert not ours & set(columns["tid"])
    assert "ringtap-writer" not in columns["comm"].values


def test_rings_are_drained_while_the_block_holds_the_gil():
    """Calls through PyDLL keep the GIL. The shell ends once a sample has reached the file."""
    wait = f"until {harness.binary()} script | grep -q getppid; do sleep 0.1; done"
    with ringtap.record(events=GETPPID) as recording:
        call(1)
        assert ctypes.PyDLL(None).system(f"timeout 100 sh -c '{wait}'".encode()) == 0
    assert recording.info().finished


def test_waits_are_recorded_and_a_view_chooses_the_time():
    with ringtap.record(off_cpu=True) as recording:
        time.sleep(0.05)
    ours = {"tid": threading.get_native_id()}
    assert any(sample.is_wait for sample in recording.samples(Query(**ours)))
    tables = {v: recording.table("tid", query=Query(view=v, **ours)) for v in ("cpu", "waiting")}
    wall = recording.table("tid", query=Query(**ours))
    assert [t.measure for t in (*tables.values(), wall)] == [
        "CPU time",
        "waiting time",
        "wall time",
    ]
    assert wall.cost.weight == sum(table.cost.weight for table in tables.values()) > 0


def test_a_block_records_other_processes():
    script = f"echo; read go; exec {harness.workload('storm')} 1 9"
    with harness.start("sh", "-c", script, stdin=subprocess.PIPE) as other:
        harness.hear(other)
        with ringtap.record(pids=other.pid, events=GETPPID) as recording:
            call(2)
            harness.tell(other)
            other.wait()
    assert list(recording.columns("pid")["pid"]) == [other.pid] * 9


def test_an_exception_leaves_a_finished_recording():
    with pytest.raises(KeyError), ringtap.record(events=GETPPID) as recording:
        call(2)
        raise KeyError
    assert (recording.info().finished, recording.info().samples) == (True, 2)


def test_a_forked_child_that_leaves_the_block_does_not_end_the_recording():
    with contextlib.ExitStack() as block:
        recording = block.enter_context(ringtap.record(events=GETPPID))
        if not (child := os.fork()):
            try:
                block.close()
                os._exit(0)
            finally:
                os._exit(1)
        assert os.waitpid(child, 0)[1] == 0
        call(2)
    assert recording.info().samples == 2


def test_an_interrupt_ends_the_command_and_the_file():
    def interrupt_once(number, frame):
        if frame.f_code.co_name == "record_command":
            signal.signal(number, signal.SIG_IGN)
            raise KeyboardInterrupt

    signal.signal(signal.SIGUSR1, interrupt_once)
    script = "echo $$ >pid; while sleep 0.05; do kill -USR1 $PPID; done"
    with pytest.raises(KeyboardInterrupt):
        ringtap.record(["sh", "-c", script], events=GETPPID)
    assert not Path("/proc", Path("pid").read_text().strip()).exists()
    assert ringtap.open().info().finished


def test_a_command_does_not_inherit_the_signals_that_python_ignores():
    recording = ringtap.record(["sh", "-c", "kill -PIPE $$"], events=GETPPID)
    assert recording.returncode == -signal.SIGPIPE


def test_two_recorders_cannot_share_a_path():
    with ringtap.record(events=GETPPID), pytest.raises(ringtap.BusyError):
        ringtap.record(["true"])


@pytest.mark.parametrize(
    ("command", "options", "kind", "words"),
    [
        (["./absent"], {}, ringtap.NotFoundError, "cannot run ./absent"),
        ("ls -l", {}, ringtap.InvalidError, "a list of words"),
        ([], {}, ringtap.InvalidError, "a list of words"),
        (["a\0b"], {}, ValueError, "null byte"),
        (["true"], {"pids": 1}, ringtap.InvalidError, "more than one kind of target"),
        (None, {"events": "cpu-clok"}, ringtap.NotFoundError, "cpu-clock"),
        (None, {"frequency": -1}, ringtap.InvalidError, "`frequency` cannot be -1"),
        (None, {"frequency": 1, "period": 1}, ringtap.InvalidError, "either `frequency`"),
        (None, {"ring_pages": 3}, ringtap.InvalidError, "power of two"),
        (None, {"call_graph": "lbr"}, ringtap.InvalidError, "choose from none, dwarf, fp"),
        (None, {"path": "-"}, ringtap.InvalidError, "give `path` a file"),
        (None, {"path": "absent/a"}, ringtap.NotFoundError, "make its folder"),
    ],
)
def test_a_refusal_is_explained_and_leaves_nothing_behind(command, options, kind, words):
    before = descriptors(), threading.active_count()
    with pytest.raises(kind, match=words), ringtap.record(command, **options):
        pytest.fail("the block has run")
    assert os.listdir() == []
    assert descriptors() <= before[0]
    assert threading.active_count() <= before[1]
