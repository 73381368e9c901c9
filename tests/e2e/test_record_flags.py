"""Each of record's flags does its job, and so does its absence."""

import os
import re
import stat
from pathlib import Path

import pytest
from harness import (
    Recording,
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
    workload,
)
from perf_data import PerfData

NO_STACKS = ("--call-graph", "none")


def test_the_default_is_cycles_or_the_clock_at_4000_hertz():
    recording = record("--", workload("spin"), 100)
    info = recording.info()
    has_pmu = any(Path("/sys/bus/event_source/devices").glob("cpu*/events/cpu-cycles"))
    assert info["events"][0]["name"].startswith("cycles" if has_pmu else "cpu-clock")
    assert info["samples"] + info["lost"] == recording.samples_for(100, rel=0.3)


@pytest.mark.parametrize("rate", [500, 2000])
def test_the_rate_is_samples_per_second_of_cpu_time(rate):
    recording = record("-F", rate, *NO_STACKS, "--", workload("spin"), 150)
    assert recording.info()["samples"] == recording.samples_for(150, rate, rel=0.3)


@pytest.mark.parametrize("period", [500_000, 2_000_000])
def test_the_period_is_events_per_sample(period):
    recording = record("-e", "cpu-clock", "-c", period, *NO_STACKS, "--", workload("spin"), 150)
    file = PerfData(recording.path)
    assert (file.uses_rate, file.period_or_rate) == (False, period)
    assert recording.info()["samples"] == recording.samples_for(150, 1e9 / period, rel=0.3)


@pytest.mark.parametrize(("size", "pages"), [("32", 32), ("128", 128), ("1M", 256)])
def test_each_cpu_has_a_ring_of_the_size_asked_for(size, pages):
    with recorder("-m", size, *NO_STACKS, script="echo ready; read go") as process:
        hear(process)
        maps = Path(f"/proc/{process.pid}/maps").read_text()
        tell(process)
        finish(process)
    rings = re.findall(r"^(\w+)-(\w+) .*\[perf_event\]$", maps, re.MULTILINE)
    data_pages = [(int(end, 16) - int(start, 16)) // 4096 - 1 for start, end in rings]
    assert data_pages.count(pages) >= os.cpu_count()


def test_the_output_goes_only_where_it_is_sent(folder):
    assert record("--", "true", output="a name.data").info()["finished"]
    assert [path.name for path in folder.iterdir()] == ["a name.data"]


def test_the_file_is_private_and_the_earlier_one_is_kept():
    Path("perf.data").write_text("earlier")
    Path("perf.data").chmod(0o666)
    Path("perf.data.old").write_text("earliest")
    recording = record("--", "true", umask=0)
    assert stat.S_IMODE(recording.path.stat().st_mode) == 0o600
    assert Path("perf.data.old").read_text() == "earlier"


def test_an_output_that_cannot_be_written_is_found_before_the_command_runs():
    result = record("--", "touch", "ran", output="missing/perf.data", status=125).result
    assert "missing/perf.data" in result.stderr
    assert not Path("ran").exists()


def test_the_summary_has_samples_losses_whole_stacks_and_size():
    recording = record("--", workload("spin"), 50)
    info = recording.info()
    [summary] = [line for line in recording.result.stderr.splitlines() if "whole" in line]
    summary = summary.replace(",", "")
    assert f"{info['samples']} samples" in summary
    assert "lost" in summary
    whole = float(re.search(r"([\d.]+)%[^%]*whole", summary)[1])
    assert whole == pytest.approx(100 * info["stacks"]["whole"] / info["samples"], abs=1)
    kilobytes = float(re.search(r"([\d.]+) [kK]i?B", summary)[1])
    assert kilobytes == pytest.approx(recording.path.stat().st_size / 1024, rel=0.05, abs=1)
    assert recording.result.stdout == ""


@pytest.mark.parametrize("user", [False, True], ids=["ourselves", "ordinary"])
def test_quiet_prints_nothing(user):
    recording = record("-q", "--", workload("spin"), 20, user=user)
    assert (recording.result.stdout, recording.result.stderr) == ("", "")
    assert recording.info()["samples"] > 0


def test_flags_after_the_command_are_the_commands():
    assert ringtap("record", "echo", "-q", "-o", "x").stdout == "-q -o x\n"


@pytest.mark.parametrize(
    ("method", "reaches"), [("dwarf", True), ("dwarf,16384", True), ("dwarf,4096", False)]
)
def test_the_window_decides_how_far_one_walk_reaches(method, reaches):
    stacks = record("--call-graph", method, "--", workload("deep"), 1, 8000, 10).stacks()
    assert stacks.under("descend", "heavy").share("main") == reaches


@pytest.mark.parametrize("user", [False, True], ids=["ourselves", "ordinary"])
def test_frame_pointers_reach_beyond_any_window(user):
    program = workload("deep", "-O0", "-fno-omit-frame-pointer")
    stacks = record("--call-graph", "fp", "--", program, 10, 20000, 10, user=user).stacks()
    assert stacks.under("heavy").share("main", *["descend"] * 10, "heavy") > 0.95


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_frame_pointers_that_reach_main_are_whole(level):
    program = workload("deep", level, "-fno-omit-frame-pointer")
    stacks = record("--call-graph", "fp", "--", program, 5, 64, 10).stacks().under("heavy")
    assert stacks.share("main", "descend") > 0.95
    assert stacks.where(lambda stack: stack[1] == "[cut]").total() < 0.05 * stacks.total()


def test_frame_pointers_that_reach_a_start_routine_are_whole():
    program = workload("crowd", "-O0", "-fno-omit-frame-pointer")
    stacks = record("--call-graph", "fp", "--", program, 2, 50).stacks()
    working = stacks.under("work").where(lambda stack: stack[-1] in ("work", "burn"))
    assert working.total() > 10
    assert "[cut]" not in {stack[1] for stack in working}


def test_frame_pointers_that_pass_over_callers_are_cut():
    """Only `descend` has a frame, for its alloca(): the chain reaches main but cannot go on."""
    stacks = record("--call-graph", "fp", "--", workload("deep"), 5, 64, 10).stacks()
    bottom = stacks.under("heavy")
    assert bottom
    assert {stack[1] for stack in bottom} == {"[cut]"}
    # Near the top, the few bytes of stack that come with the chain reach main.
    assert all(stack[1] == "[cut]" or "main" in stack for stack in stacks.under("descend"))


def test_without_a_call_graph_a_sample_is_one_function():
    stacks = record(*NO_STACKS, "--", workload("spin"), 50).stacks("--no-inline")
    assert {len(stack) for stack in stacks} == {2}
    assert stacks.share("spin") > 0.8


@pytest.mark.parametrize("rate", [9, 99, 499])
def test_a_low_rate_keeps_the_largest_window(rate):
    recording = record("-F", rate, "--no-unwind", "--", "true")  # So the file has the window.
    assert PerfData(recording.path).stack_window == 65528
    assert "leave room" not in recording.result.stderr


@pytest.mark.parametrize(("flag", "field"), [("-P", "PERIOD"), ("-R", "RAW"), ("-W", "WEIGHT")])
def test_further_fields_leave_stacks_whole_and_perf_reads_them(flag, field):
    recording = record(flag, "-e", "cpu-clock", "-c", 1_000_000, "--", workload("spin"), 50)
    assert recording.stacks().share("main", "spin") > 0.8
    assert field in run(tool("perf"), "evlist", "-v").stdout.replace("|", " ").replace(",", " ")
    lines = run(tool("perf"), "script", "-G", "-F", "period").stdout.split()
    assert lines == ["1000000"] * recording.info()["samples"]


def test_recording_the_period_does_not_change_it():
    def samples(*flags):
        return record("-e", "page-faults", "-c", 20, *flags, "--", "sh", "-c", ":").info()[
            "samples"
        ]

    assert samples("-P") == pytest.approx(samples(), abs=3)


@pytest.mark.parametrize(
    ("flags", "excluded"),
    [
        (("--all-user",), (False, True)),
        (("--all-kernel",), (True, False)),
        (("--all-kernel", "-e", "cpu-clock:u"), (False, True)),
    ],
)
def test_a_level_is_chosen_for_events_that_name_none(flags, excluded):
    need_root()
    recording = record(*flags, "--", "true")
    file = PerfData(recording.path)
    assert (file.excludes_user, file.excludes_kernel) == excluded
    assert "user space only" not in recording.result.stderr


def test_the_name_can_carry_the_time(folder):
    ringtap("record", "--timestamp-filename", "--", "true")
    (path,) = folder.iterdir()
    assert re.fullmatch(r"perf\.data\.\d{16}", path.name)
    assert Recording(path).info()["finished"]


def test_only_the_recorder_runs_in_real_time():
    allowed = run("chrt", "-f", 1, "true", status=None).returncode == 0
    need_hardware(allowed, "real-time scheduling")
    with recorder("-r", 7, script="echo $$; read go") as process:
        assert os.sched_getscheduler(int(hear(process))) == os.SCHED_OTHER
        assert os.sched_getparam(process.pid).sched_priority == 7
        tell(process)
        finish(process)


def test_a_priority_that_is_denied_stops_record_before_it_starts():
    options = {"user": True, "under": ("prlimit", "--rtprio=0"), "status": 125}
    assert "ulimit -r" in ringtap("record", "-r", 7, "--", "touch", "ran", **options).stderr
    assert not os.listdir()
