"""The filters that all reading commands share."""

import json
import os
import re
import shutil
import struct
from pathlib import Path

import pytest
from harness import Recording, new_folder, record, ringtap, run, tool, workload
from perf_data import SAMPLE, PerfData

CPU = max(os.sched_getaffinity(0))


@pytest.fixture(scope="module")
def mixed():
    """spin and deep on one CPU. The output is spin's pid."""
    script = f"{workload('spin')} 40 & echo $!; {workload('deep')} 5 64 10; wait"
    return record(
        *("-e", "cpu-clock", "--sample-cpu", "--", "sh", "-c", script),
        output=new_folder() / "mixed.data",
        under=("taskset", "-c", str(CPU)),
    )


def matching(recording, *flags):
    """The number of samples that pass, on which every command must agree."""
    samples = json.loads(recording.read("info", "--json", *flags).stdout)["matching"]
    events = json.loads(recording.read("report", "--json", *flags).stdout)["events"]

    assert sum(event["samples"] for event in events) == samples
    assert recording.stacks(*flags).total() == samples
    assert recording.read("script", "-G", "-F", "tid", *flags).stdout.count("\n") == samples
    return samples


def times_of(recording):
    data = PerfData(recording.path)
    return sorted(data.time(sample) for sample in data.records(SAMPLE))


def seconds(nanoseconds):
    return f"{nanoseconds // 10**9}.{nanoseconds % 10**9:09}"


def test_by_thread_name(mixed):
    spin, deep = (mixed.stacks().of_thread(name).total() for name in ("spin", "deep"))

    assert matching(mixed, "-c", "spin") == spin > 0
    assert matching(mixed, "--comms", "spin,deep") == spin + deep
    assert matching(mixed, "-c", "spin", "--comm=deep") == spin + deep


@pytest.mark.parametrize("flag", ["--pid", "--tid"])
def test_by_id(mixed, flag):
    stacks = mixed.stacks(flag, mixed.result.stdout.strip())

    assert stacks.of_thread("spin") == mixed.stacks().of_thread("spin")
    assert "deep" not in stacks.threads()


def test_by_cpu(mixed):
    assert matching(mixed, "-C", f"0-{CPU}") == mixed.info()["samples"]
    assert matching(mixed, "--cpu", CPU + 1) == 0


def test_binary_and_function_are_those_of_the_sampled_address(mixed):
    stacks = mixed.stacks("--no-inline")
    heavy, spin = (stacks.where(lambda s, n=n: s[-1] == n).total() for n in ("heavy", "spin"))

    assert matching(mixed, "-S", "heavy") == heavy > 0
    assert matching(mixed, "--symbols", "heavy,spin") == heavy + spin
    assert matching(mixed, "-S", "heavy,spin", "-d", "spin") == spin
    assert matching(mixed, "-S", "heavy,spin", "--dsos", workload("deep")) == heavy
    assert matching(mixed, "-S", "main") < heavy


def test_a_deleted_binary_goes_by_its_name():
    shutil.copy(workload("spin"), "server")
    recording = record("--", "sh", "-c", "exec 3<server; rm server; exec /dev/fd/3 30")
    assert "server (deleted)" in recording.read("report", "-d", "server").stdout


def test_a_function_may_have_commas_in_its_name():
    recording = record("--", workload("shapes"), "name")
    (name,) = (name for name in recording.stacks().functions() if name.startswith("Ledger<"))

    assert "," in name
    assert matching(recording, "-S", name) > 0


def test_by_event():
    recording = record("-e", "cpu-clock:u,page-faults/period=1/", "--", workload("spin"), 20)
    clock, faults = (event["samples"] for event in recording.info()["events"])

    assert matching(recording, "-e", "cpu-clock") == clock > 0
    assert matching(recording, "--event", recording.info()["events"][1]["name"]) == faults > 0
    assert "-e chooses" in recording.read("export").stderr


def test_by_seconds(mixed):
    times = times_of(mixed)
    tenth, twentieth = seconds(times[9]), seconds(times[19])

    assert matching(mixed, "--time", f"{tenth},{twentieth}") == 11
    assert matching(mixed, "--time", f",{tenth} {twentieth},") == len(times) - 9


def test_by_percent(mixed):
    times = times_of(mixed)
    first_half = sum(time < (times[0] + times[-1]) // 2 for time in times)

    assert matching(mixed, "--time", "0%-50%") == first_half
    assert matching(mixed, "--time", "25%/1,25%/2") == first_half
    assert matching(mixed, "--time", "50%/2") == len(times) - first_half


def test_percent_needs_a_file():
    stream = ringtap("record", "-o", "-", "--", "true", text=False).stdout
    refusal = ringtap("report", "--time", "10%/1", feed=stream, text=False, status=1)
    assert b"need a file" in refusal.stderr


@pytest.mark.parametrize("flags", [("--comms", "spin"), ("--dsos", "deep"), ("--symbols", "spin")])
def test_perf_keeps_the_same_samples(flags):
    script = f"{workload('spin')} 30; {workload('deep')} 5 64 5"
    run(
        tool("perf"),
        "record",
        "-N",
        "-o",
        "perf.data",
        "-e",
        "cpu-clock:u",
        "--",
        "sh",
        "-c",
        script,
    )
    theirs = run("perf", "script", "-i", "perf.data", "-F", "tid,ip,sym,dso", *flags).stdout

    assert matching(Recording(Path("perf.data")), *flags) == theirs.count("\n") > 0


@pytest.mark.parametrize("command", ["report", "export", "script", "info"])
@pytest.mark.parametrize(
    ("flags", "there_is"),
    [
        (("-c", "spun"), "'spin'"),
        (("-e", "cycles"), "'cpu-clock"),
        (("-C", 9999), f"have {CPU}\n"),
        (("-c", "spin", "-d", "deep"), "also matches --dsos(.|\n)*'spin'"),
        (("--time", ",0.001"), r"from \d+\.\d{9} to"),
    ],
)
def test_no_match_says_what_there_is(mixed, command, flags, there_is):
    said = mixed.read(command, *flags).stderr
    assert "no sample" in said
    assert re.search(there_is, said)


def test_a_field_that_was_not_recorded_says_how_to_record_it():
    assert "--sample-cpu" in record("--", workload("spin"), 10).read("report", "-C", 0).stderr


@pytest.mark.parametrize(
    "flag",
    [
        "--time=5",
        "--time=2,1",
        "--time=1,x",
        "--time=10%/11",
        "--time=9%-1%",
        "--time=",
        "--pid=x",
        "--time=99999999999999,",
        "--cpu=3-1",
        "--cpu=-1",
        "--comms=a,,b",
    ],
)
def test_a_bad_value_is_wrong_usage(flag):
    cause, _ = ringtap("report", flag, status=2).stderr.splitlines()
    assert flag.partition("=")[0] in cause


def test_info_counts_what_it_skipped(mixed):
    data = PerfData(mixed.path)
    sample = next(data.records(SAMPLE))
    changed = bytearray(data.bytes)
    struct.pack_into("I", changed, sample.end - len(sample.body) - 8, 60)
    Path("later.data").write_bytes(changed)
    later = Recording(Path("later.data"))

    assert (mixed.info()["unknown_records"], later.info()["unknown_records"]) == (0, 1)
    assert "Skipped     1 record " in later.read("info").stdout
