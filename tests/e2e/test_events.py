"""Each kind of event that -e names, against workloads whose counts are known."""

import json
import re
from collections import Counter
from pathlib import Path

import pytest
from harness import (
    finish,
    hear,
    need_hardware,
    need_root,
    record,
    recorder,
    ringtap,
    run,
    tell,
    tool,
    with_tracefs,
    workload,
)

GETPPID = "syscalls:sys_enter_getppid"
each_perf = pytest.mark.parametrize("perf", ["perf", "perf-6.12"])


def counts(recording):
    return {event["name"]: event["samples"] for event in recording.info()["events"]}


def trace(*arguments, **options):
    return record(*arguments, under=with_tracefs(), **options)


def perf_script(perf, recording, fields):
    result = run(tool(perf), "script", "--force", "-G", "-i", recording.path, "-F", fields)
    return [line.split() for line in result.stdout.splitlines()]


def calls():
    return workload("calls", "-no-pie")


def address_of(symbol):
    return "0x" + re.search(rf"(\w+) \w {symbol}\n", run(tool("nm"), calls()).stdout)[1]


def need_pmu(name):
    need_hardware(Path("/sys/bus/event_source/devices", name).exists(), f"the {name} PMU")


def test_a_tracepoint_counts_every_call():
    assert counts(trace("-e", GETPPID, "--", workload("storm"), 3, 500)) == {GETPPID: 1500}


def test_a_glob_names_each_match_and_terms_apply_to_all():
    events = "syscalls:sys_*_getppid/period=1/"
    recording = trace("-c", 50, "-e", events, "--", workload("storm"), 1, 100)
    assert counts(recording) == {GETPPID: 100, "syscalls:sys_exit_getppid": 100}


@each_perf
def test_a_filter_keeps_only_what_matches_and_perf_decodes_it(perf):
    script = "echo a; echo bb; echo ccc; echo bb"
    filters = ("--filter", "count > 2", "--filter", "count < 4")
    recording = trace("-e", "syscalls:sys_enter_write", *filters, "--", "sh", "-c", script)
    text = run(tool(perf), "script", "--force", "-i", recording.path, "-F", "trace").stdout
    assert re.findall(r"count\W+(?:0x0*)?(\d+)", text) == ["3", "3"]


def several_events():
    events = f"{GETPPID},sched:sched_process_exit,page-faults/period=1,name=faults/"
    recording = trace("-e", events, "-e", "cpu-clock", "--", workload("storm"), 2, 300)
    ours = counts(recording)
    assert ours[GETPPID] == 600
    assert ours["faults"] > 0
    return recording, +Counter(ours)


@each_perf
def test_perf_tells_several_events_apart(perf):
    recording, ours = several_events()
    assert Counter(words[0][:-1] for words in perf_script(perf, recording, "event")) == ours


def test_samply_reads_several_events():
    recording, ours = several_events()
    run(tool("samply"), "import", "--save-only", "-o", "profile.json", recording.path)
    threads = json.loads(Path("profile.json").read_text())["threads"]
    assert sum(thread["samples"]["length"] for thread in threads) == ours[GETPPID]


@each_perf
def test_a_group_is_one_for_perf(perf):
    group = f"{{{GETPPID},syscalls:sys_exit_getppid}}"
    recording = trace("-e", group, "--", workload("storm"), 2, 100)
    assert list(counts(recording).values()) == [200, 200]
    listed = run(tool(perf), "evlist", "--force", "-g", "-i", recording.path).stdout
    assert group in listed


@each_perf
def test_a_leader_samples_its_groups_counts(perf):
    group = "{syscalls:sys_enter_write/period=1/,syscalls:sys_exit_write}:S"
    recording = trace("--per-thread", "-e", group, "--", "sh", "-c", "echo; echo; echo; echo")
    dump = run(tool(perf), "script", "--force", "-D", "-i", recording.path).stdout
    assert len(set(re.findall(r"(0x\w+) \[0x\w+\]: PERF_RECORD_SAMPLE", dump))) == 4
    assert list(counts(recording).values()) == [4, 3]
    totals = Counter()
    for period, event in perf_script(perf, recording, "period,event"):
        totals[event] += int(period)
    assert totals == {"syscalls:sys_enter_write:": 4, "syscalls:sys_exit_write:": 3}


@pytest.mark.parametrize(("symbol", "access"), [("watched", "/8:w"), ("touch", ":x")])
def test_a_breakpoint_counts_every_hit(symbol, access):
    need_pmu("breakpoint")
    event = f"mem:{address_of(symbol)}{access}:u"
    assert counts(record("-e", event, "--", calls(), 2, 1, 25)) == {event: 100}


@pytest.mark.parametrize("kind", ["uprobe", "uretprobe"])
@pytest.mark.parametrize("flags", [(), ("-no-pie",)])
def test_a_uprobe_counts_the_calls_of_threads_and_children(kind, flags):
    need_root()
    need_pmu("uprobe")
    program = workload("calls", *flags)
    event = f"{kind}:{program}:touch"
    assert counts(record("-e", event, "--", program, 3, 2, 50)) == {event: 300}
    assert counts(record("-i", "-e", event, "--", program, 3, 2, 50)) == {event: 50}


def test_a_uprobe_leaves_out_other_processes():
    need_root()
    need_pmu("uprobe")
    script = f"{calls()} 0 0 7; echo ready; read go"
    with recorder("-e", f"uprobe:{calls()}:touch", script=script) as process:
        hear(process)
        run(calls(), 1, 1, 3000)
        tell(process)
        finish(process)
    assert json.loads(ringtap("info", "--json").stdout)["samples"] == 7


def test_an_event_switches_the_output():
    need_pmu("breakpoint")
    trigger = f"mem:{address_of('touch')}:x:u"
    script = f"{calls()} 0 0 1; until ls perf.data.* 2>/dev/null; do sleep 0.02; done"
    record("--switch-output-event", trigger, "--", "sh", "-c", script)
    assert len(list(Path().glob("perf.data.*"))) == 2


@pytest.mark.parametrize(
    ("flags", "advice"),
    [
        (("-e", "cpu-clokc"), "did you mean cpu-clock?"),
        (("-e", "sched:sched_swich"), "did you mean sched:sched_switch?"),
        (("-e", "sched:nothing*"), "no tracepoint matches"),
        (("-e", "cpu-clock", "--filter", "a == 1"), "follows no tracepoint"),
        (("-e", GETPPID, "--filter", "nothing == 1"), "refuses the filter"),
    ],
)
def test_a_wrong_event_is_refused_before_the_command_starts(flags, advice):
    result = trace(*flags, "--", "touch", "ran", status=None).result
    assert result.returncode != 0
    assert advice in result.stderr
    assert not Path("ran").exists()


def listed(*words, **options):
    lines = ringtap("list", *words, **options).stdout.splitlines()
    return [line.split()[0] for line in lines if line.startswith("  ")]


def test_what_is_listed_can_be_recorded():
    names = listed("sw")
    assert {"cpu-clock", "page-faults"} <= set(names)
    assert list(counts(record("-e", ",".join(names), "--", "true"))) == names


def test_cycles_are_listed_only_where_they_open():
    opens = record("-e", "cycles", "-c", "1M", "--", "true", status=None).result.returncode == 0
    assert ("cycles" in listed("hw", status=None)) == opens


def test_list_takes_patterns():
    names = listed("*_GETPPID", under=with_tracefs())
    assert names == [GETPPID, "syscalls:sys_exit_getppid"]
    assert listed("no such event", status=1) == []
