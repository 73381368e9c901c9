"""`ringtap trace` and `ringtap lock` on the running kernel. Guests test `sched` and `kvm`."""

import json
import re
import subprocess
from pathlib import Path

import pytest
from harness import (
    Stacks,
    binary,
    finish,
    hear,
    need_hardware,
    need_x86,
    process_state,
    ringtap,
    run,
    start,
    tell,
    tool,
    wait_until,
    with_mounts,
    with_tracefs,
    workload,
)
from intervals import (
    MILLISECOND,
    assert_descriptors_have_their_paths,
    assert_gate_is_contended,
    assert_mixed_calls_are_counted,
    by_name,
    functions,
    lines_of,
)

RINGS = ("-m", "8M")  # Enough for every workload here, and quick to map.


def traced(*arguments, **options):
    return ringtap(*arguments, under=with_tracefs(), **options)


def calls(way, *arguments):
    return ("--", workload("system_calls"), way, *arguments)


def need_paths():
    """A kernel without either is tested in a guest."""
    found = run(
        "sh",
        "-c",
        "cd /sys/kernel/tracing; grep -q _val events/syscalls/sys_enter_openat/format"
        " || test -e kprobe_events",
        under=with_tracefs(),
        status=None,
    )
    need_hardware(found.returncode == 0, "a kernel that supplies the paths of calls")


def test_counts_are_exact_and_the_status_is_the_commands():
    need_x86()
    result = traced("trace", "-s", "--json", *calls("mixed"), status=3)
    assert_mixed_calls_are_counted(json.loads(result.stdout))


def test_counts_equal_straces():
    ours = traced("trace", "-s", "--json", *calls("mixed"), status=3).stdout
    table = run(tool("strace"), "-f", "-c", "-U", "name,calls,errors", *calls("mixed"), status=3)
    rows = re.findall(r"^(\w+) +(\d+) *(\d*)$", table.stderr, re.MULTILINE)
    theirs = {name: (int(count), int(errors or 0)) for name, count, errors in rows}
    counted = {
        row["name"]: (row["count"], sum(row["errors"].values()))
        for row in json.loads(ours)["calls"]
        if row["count"]
    }
    # Whether a join must wait depends on the threads' speed.
    for table in (theirs, counted):
        table.pop("futex", None)
    del theirs["total"]
    assert counted == theirs
    assert len(counted) > 20


def test_a_line_has_flags_paths_errors_and_a_duration():
    need_paths()
    Path("here").touch()
    result = traced("trace", "-e", "open*", "--", "cat", "here", "\033[1mgone", status=1)
    line = r"^ +\d+\.\d{3} \( +\d+\.\d{3} ms\) cat/\d+ openat\(AT_FDCWD, "
    assert re.search(line + r'"here", O_RDONLY\) = 3<here>$', result.stderr, re.MULTILINE)
    assert re.search(line + r'".+\[1mgone", O_RDONLY\) = -1 ENOENT$', result.stderr, re.MULTILINE)
    assert "\033" not in result.stderr and "read(" not in result.stderr
    assert result.stdout == ""


def test_descriptors_follow_dup_close_fork_and_exec():
    need_paths()
    result = traced("trace", "--json", "-e", "write", *calls("descriptors"))
    assert_descriptors_have_their_paths(lines_of(result.stdout))


def test_chosen_calls_have_the_paths_that_strace_shows():
    need_paths()
    command = ("--", "env", "LC_ALL=C", "cat", "/etc/hostname", "/no/such")
    ours = lines_of(traced("trace", "--json", "-e", "openat,access", *command, status=1).stdout)
    theirs = run(tool("strace"), "-e", "openat,access", *command, status=1).stderr
    paths = [word for call in ours for word in call["arguments"] if word.startswith('"')]
    assert paths == re.findall(r'^\w+\(.*?(".*")', theirs, re.MULTILINE)
    assert '"/no/such"' in paths


def test_descriptors_that_another_process_changes_have_no_names():
    (call,) = lines_of(traced("trace", "--json", "-e", "write", *calls("sharing")).stdout)
    assert call["arguments"][0].isdigit()


@pytest.mark.parametrize("flags", [(), ("-e", "execve")])
def test_an_exec_by_a_second_thread_is_one_whole_call(flags):
    summary = json.loads(traced("trace", "-s", "--json", *flags, *calls("takeover")).stdout)
    execs = by_name(summary["calls"])["execve"]
    assert [execs[state] for state in ("whole", "no_start", "no_end", "open")] == [1, 1, 0, 0]


def test_a_recording_shows_only_the_calls_that_were_chosen():
    traced("trace", "record", "-g", "-e", "write,execve", *calls("descriptors"))
    summary = json.loads(ringtap("trace", "-i", "perf.data", "-s", "--json").stdout)
    assert set(by_name(summary["calls"])) == {"write", "execve"}
    assert "have no fields" in ringtap("report", "--view", "syscalls", "-s", "id", status=1).stderr


def test_a_command_begins_with_named_descriptors():
    with Path("output").open("w") as output:
        traced("trace", "-e", "write", "-o", "calls", "--", "echo", "text", stdout=output)
    assert f"write(1<{Path('output').absolute()}>, 0x" in Path("calls").read_text()
    assert Path("output").read_text() == "text\n"


def test_slow_calls_have_whole_stacks():
    result = traced("trace", "--json", "-g", "--duration", "19.9", *calls("slow", 3))
    sleeps = [call for call in lines_of(result.stdout) if call["name"] == "clock_nanosleep"]
    assert len(sleeps) == 3
    assert all(call["duration"] >= 19.9 * MILLISECOND for call in lines_of(result.stdout))
    for call in sleeps:
        assert functions(call)[0] == "_start" and not call["cut"]
        assert "dawdle" in functions(call) and "hurry" not in functions(call)


def test_failures_and_negation():
    need_x86()
    result = traced("trace", "--json", "--failure", "-e", "!futex", *calls("mixed"), status=3)
    failed = lines_of(result.stdout)
    assert all(call["error"] and call["result"] < 0 for call in failed)
    assert sum(call["error"] == "ENOTDIR" for call in failed) == 7


def test_a_tracepoint_is_shown_among_the_calls():
    events = "getppid,syscalls:sys_enter_getpid,sched:sched_process_fork"
    result = traced("trace", "--json", "-e", events, *calls("mixed"), status=3)
    kinds = [line.get("event", line.get("name")) for line in lines_of(result.stdout)]
    assert kinds.count("sched:sched_process_fork") == 5
    assert kinds.count("getppid") == 2000


def test_a_32_bit_program_has_its_own_numbers():
    need_x86()
    program = workload("system_calls", "-m32")
    result = traced("trace", "-s", "--json", "-e", "getppid", "--", program, "slow", 2)
    assert [(row["name"], row["count"]) for row in json.loads(result.stdout)["calls"]] == [
        ("getppid", 2)
    ]


def test_a_running_process_is_traced_until_it_ends():
    with start("sh", "-c", "echo; read -r line; echo again", stdin=subprocess.PIPE) as shell:
        hear(shell)
        wait_until(lambda: process_state(shell.pid) == "S")
        command = (binary(), "trace", "--json", "-p", shell.pid, "--", "sh", "-c", "echo >&2; cat")
        with start(*command, under=with_tracefs(), stdin=subprocess.PIPE) as tracer:
            tracer.stderr.readline()
            tell(shell)
            finish(shell)
            seen = lines_of(finish(tracer, feed="").stdout)
    assert [(call["name"], call["state"]) for call in seen] == [
        ("read", "no_start"),
        ("write", "whole"),
        ("exit_group", "no_end"),
    ]


@pytest.mark.parametrize("action", [(), ("record",)], ids=["live", "recorded"])
def test_a_loss_never_makes_a_long_call(action):
    """The tracer is stopped again and again. A false pair has another call's result."""
    flags = ("-e", "lseek", "-m", 2, *(() if action else ("--json", "-o", "calls")))
    stopping = "kill -STOP $PPID; sleep 0.01; kill -CONT $PPID; sleep 0.002"
    script = f'"$0" hop 20000 & while kill -0 $!; do {stopping}; done'
    traced(
        "trace", *action, *flags, "--", "sh", "-c", script, workload("system_calls"), status=None
    )
    if action:
        ringtap("trace", "-i", "perf.data", "--json", "-o", "calls", "-e", "lseek")
    seen = lines_of(Path("calls").read_text())
    whole = [call for call in seen if call["state"] == "whole" and call["comm"] == "system_calls"]
    assert 0 < len(whole) < 20000
    assert [call for call in whole if int(call["arguments"][1]) != call["result"]] == []


def test_a_recording_gives_the_same_calls_and_a_flame_graph_of_their_time():
    traced("trace", "record", "-g", *RINGS, *calls("slow", 3))
    summary = json.loads(ringtap("trace", "-i", "perf.data", "-s", "--json").stdout)
    sleeps = by_name(summary["calls"])["clock_nanosleep"]
    folded = ringtap("export", "-f", "folded", "--view", "syscalls").stdout
    slept = Stacks.parse(folded).under("main", "dawdle").under("[clock_nanosleep]")

    assert sleeps["count"] == 3 == sum(each["count"] for each in sleeps["histogram"])
    assert 20 * MILLISECOND <= sleeps["min"] <= sleeps["p50"] <= sleeps["p99"] == sleeps["max"]
    assert slept.total() == pytest.approx(sleeps["total"] / 1000, abs=1)
    assert (
        "system calls: 3 samples"
        in ringtap("report", "--view", "syscalls", "--focus", "dawdle").stdout
    )


def test_perf_reads_our_recording_and_we_read_its():
    need_x86()
    perf = tool("perf")
    traced("trace", "record", *RINGS, *calls("mixed"), status=3)
    assert (
        run(perf, "trace", "-i", "perf.data", under=with_tracefs()).stderr.count("getppid") >= 2000
    )
    run(perf, "trace", "record", "-o", "theirs", *calls("mixed"), under=with_tracefs(), status=3)
    assert_mixed_calls_are_counted(
        json.loads(ringtap("trace", "-i", "theirs", "-s", "--json").stdout)
    )


def test_the_tracepoints_of_single_calls_pair_too():
    traced("record", "-e", "syscalls:sys_e*_clock_nanosleep", *calls("slow", 2))
    first, second = lines_of(ringtap("trace", "-i", "perf.data", "--json").stdout)
    assert first["arguments"][0] == "CLOCK_REALTIME" and second["duration"] >= 20 * MILLISECOND


def test_a_field_is_a_key():
    traced("record", "-e", "syscalls:sys_enter_write", *calls("descriptors"))
    report = json.loads(
        ringtap("report", "--json", "-s", "count,sys_enter_write.fd", "--sum", "count").stdout
    )
    rows = report["events"][0]["rows"]
    sums = {
        (int(row["fields"]["count"], 0), int(row["fields"]["sys_enter_write.fd"], 0)): row["self"][
            "weight"
        ]
        for row in rows
    }
    assert sums == {(1, 3): 2, (2, 5): 2, (2, 6): 2, (1, 5): 1, (3, 5): 3, (3, 4): 3}
    assert (
        "or the fields __syscall_nr, fd, buf" in ringtap("report", "-s", "bytes", status=1).stderr
    )


def test_a_mutex_is_named_with_its_waits_and_their_stack():
    result = traced("lock", "--json", "--", workload("wakers"), "mutex")
    assert_gate_is_contended(json.loads(result.stdout))


def test_pythons_gil_is_a_lock_and_its_semaphores_are_not():
    script = """if True:
        import threading, time
        def work():
            while time.thread_time() < 0.1: sum(range(999))
        threading.Thread(target=work).start()
        work()"""
    rows = json.loads(traced("lock", "--json", "--", "/usr/bin/python3", "-c", script).stdout)[
        "locks"
    ]
    assert not [row for row in rows if row["type"] == "semaphore" and not row["idle"]]
    assert 1 <= sum(row["type"] == "GIL" and not row["idle"] for row in rows) <= 2


def test_a_recording_of_locks_is_read_as_text_and_drawn():
    traced("lock", "record", "--", workload("wakers"), "mutex")
    assert_gate_is_contended(json.loads(ringtap("lock", "report", "--json").stdout))
    text = ringtap("lock", "--histogram").stdout
    assert re.search(r"^mutex gate \(0x\w+\) in \d+ +20 .*\n +from .* #+$", text, re.MULTILINE)
    assert re.search(r"20 times, in sleeper\n(        .*\n)* +want  wakers$", text, re.MULTILINE)
    assert (
        Stacks.parse(ringtap("export", "-f", "folded", "--view", "locks").stdout)
        .under("want")
        .total()
        >= 100_000
    )


def test_a_deadlock_is_a_wait_that_goes_on():
    """The command ends once its child is stuck."""
    script = 'mkfifo said never; "$0" deadlock <>never >said 2>&1 & read -r line <said'
    result = traced("lock", "--json", "--", "sh", "-c", script, workload("wakers"))
    (gate,) = (row for row in json.loads(result.stdout)["locks"] if row["name"].startswith("gate "))
    assert (gate["open"], gate["whole"]) == (1, 0) and gate["open_time"] > 0
    assert "want" in functions(gate["stacks"][0])


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["trace"], "there is nothing to trace"),
        (["trace", "-i", "perf.data", "-a"], "-a is for watching"),
        (["trace", "--histogram", "true"], "add -s or -S"),
        (["trace", "-e", "read,!write", "true"], "! applies to the whole list"),
        (["sched"], "write record, latency or timehist"),
        (["sched", "latnecy"], "did you mean 'latency'?"),
        (["sched", "latency", "-g"], "flags of timehist"),
        (["kvm", "report"], "write stat"),
        (["kvm", "stat", "report", "-d", "2"], "a flag of 'kvm stat live'"),
        (["lock", "--time", "1,2", "true"], "are for a recording"),
    ],
)
def test_wrong_usage_names_the_cure(arguments, said):
    assert said in ringtap(*arguments, status=2).stderr


def test_an_unknown_call_runs_nothing():
    said = traced("trace", "-e", "fsnyc", "--", "touch", "ran", status=125).stderr
    assert "no system call 'fsnyc'" in said and "fsync" in said
    assert not Path("ran").exists()


def test_missing_tracefs_and_missing_events_name_the_cure():
    hidden = with_mounts("umount -q /sys/kernel/tracing /sys/kernel/debug/tracing || true")
    assert "mount -t tracefs" in ringtap("trace", "true", under=hidden, status=125).stderr
    ringtap("record", "true")
    said = ringtap("sched", "latency", status=1).stderr
    assert "does not hold waits for a CPU" in said and "ringtap sched record" in said
