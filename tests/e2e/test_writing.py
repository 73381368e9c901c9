"""The ways of writing, and what becomes of them when the output is slow or full."""

import itertools
import os
import signal
from pathlib import Path

import pytest
from harness import (
    Recording,
    binary,
    finish,
    record,
    ringtap,
    run,
    samples_seen_by,
    tool,
    wait_until,
    with_mounts,
    with_tracefs,
    workload,
)
from perf_data import COMM, SAMPLE, PerfData
from puppets import (
    CALLS,
    SMALL_STACKS,
    TRACEPOINT,
    accounted_for,
    ended,
    interrupted,
    launched,
    puppet,
    read_from,
    watching,
)

ROOMY = ("-m", "4M")  # A ring that holds every sample of the test, however late it is read.
both_perfs = pytest.mark.parametrize("perf", ["perf", "perf-6.12"])


def without_io_uring():
    return (workload("forbid_perf", "-DFORBIDDEN=SYS_io_uring_setup"), 1)


def descriptors(process):
    """Unlike os.readlink(), this passes over one that is closed meanwhile."""
    return run("sh", "-c", f"readlink /proc/{process.pid}/fd/*", status=None).stdout.split("\n")


def test_a_stalled_reader_costs_samples_and_no_sideband():
    """The samples come to more than twice what the queue holds, a ring's worth at a time."""
    commands, control = os.pipe()
    answers, acknowledgements = os.pipe()
    theirs = [commands, acknowledgements]
    flags = (*CALLS, "--no-unwind", "--call-graph", "dwarf,2048", "-m", "8M", "-o", "-")
    flags += (f"--control=fd:{commands},{acknowledgements}", "-p")
    with puppet() as target, watching(*flags, target.pid, pass_fds=theirs, text=False) as process:
        for _ in range(24):
            target.do("call", 2000)
            os.write(control, b"ping\n")
            read_from(answers)
        target.do("rename", 20)
        process.terminate()
        result = finish(process)
    for descriptor in (control, answers, *theirs):
        os.close(descriptor)
    Path("piped").write_bytes(result.stdout)
    info = Recording(Path("piped")).info()
    assert info["dropped"] > 0
    assert info["lost_sideband"] == 0
    assert accounted_for(info) == 24 * 2000 + 20
    assert all(b"name-%d\0" % number in result.stdout for number in range(20))
    assert b"could not keep up" in result.stderr


@pytest.mark.parametrize("flag", ["--aio", "--aio=1", "--aio=64"])
def test_aio_writes_every_sample_through_io_uring(flag):
    with launched(*CALLS, *ROOMY, flag) as (process, target):
        uses_io_uring = "anon_inode:[io_uring]" in descriptors(process)
        target.do("call", 40000)
        recording = ended(process)
    assert uses_io_uring != ("io_uring is not available" in recording.result.stderr)
    assert samples_seen_by("perf") == recording.info()["samples"] == 40000


def test_aio_uses_a_thread_where_io_uring_is_forbidden():
    with launched(*CALLS, *ROOMY, "--aio", under=without_io_uring()) as (process, target):
        target.do("call", 20000)
        recording = ended(process)
    assert "writing through a thread" in recording.result.stderr
    assert samples_seen_by("perf") == 20000


@both_perfs
@pytest.mark.parametrize("flags", ["-z", "-z1 --aio", "--compression-level=9 --threads"])
def test_perf_reads_compressed_tracepoints(perf, flags):
    storm = (workload("storm"), 2, 15000)
    recording = record(*CALLS, *ROOMY, *flags.split(), "--", *storm, under=with_tracefs())
    assert not list(PerfData(recording.path).records(SAMPLE))
    assert recording.path.stat().st_size < 30000 * 64 / 3
    assert samples_seen_by(perf) == recording.info()["samples"] == 30000


@both_perfs
def test_perf_reads_compressed_stacks(perf):
    recording = record("-z", *SMALL_STACKS, "--", workload("spin"), 50)
    script = run(tool(perf), "script", "-F", "ip,sym").stdout
    assert script.count(" spin\n") == recording.stacks().under("spin").total() > 25


@pytest.mark.parametrize(
    ("flags", "level"),
    [("-z", 3), ("-z7", 7), ("--compression-level=12", 12), ("--compression-level 5", 5)],
)
def test_the_level_of_compression_is_the_one_given(flags, level):
    record(*flags.split(), "--", "true")
    header = run(tool("perf"), "report", "--header-only").stdout
    assert f"Zstd, level = {level}," in header


@both_perfs
@pytest.mark.parametrize("flags", ["", "-z", "-z --aio"])
def test_perf_reads_tracepoints_after_a_kill(perf, flags):
    def saved():
        return samples_seen_by(perf, status=None) == 9000

    with launched(*CALLS, *ROOMY, *flags.split()) as (process, target):
        target.do("call", 9000)
        wait_until(saved, timeout=20)
        process.kill()
        process.wait()
    assert samples_seen_by(perf) == 9000


def test_mmap_flush_drains_in_fewer_and_larger_batches():
    """Each rename wakes the recorder. Samples that it leaves in the ring come after later names."""

    def batches(*flags):
        with launched(*CALLS, *flags) as (process, target):
            target.do("rename", 100)
            recording = ended(process)
        info = recording.info()
        assert info["samples"] == 100
        kinds = (r.type for r in PerfData(recording.path).records() if r.type in (COMM, SAMPLE))
        return [kind for kind, _ in itertools.groupby(kinds)].count(SAMPLE), info["duration_ns"]

    assert batches()[0] > 90
    count, nanoseconds = batches("--mmap-flush", "16K")
    assert count <= 4 + 2 * nanoseconds / 300e6


@pytest.mark.threads
def test_each_cpu_has_a_reader_and_they_write_one_file():
    with launched("--threads", *SMALL_STACKS, threads=4) as (process, target):
        names = [p.read_text() for p in Path(f"/proc/{process.pid}/task").glob("*/comm")]
        target.do("burn", 40)
        recording = ended(process)
    assert names.count("ringtap-reader\n") >= os.cpu_count() or os.cpu_count() == 1
    assert os.listdir() == ["perf.data"]
    assert len(recording.stacks().under("work", "spin").threads()) == 4
    assert samples_seen_by("perf") == recording.info()["samples"]


def through_pipe(flags, script, reader, **options):
    """perf 6.12's `script` crashes on any pipe, even its own, unless it is given `-i -`."""
    pipeline = f'set -o pipefail; "$0" record -o - "$@" | {reader}'
    return run("bash", "-c", pipeline, binary(), *flags, "--", "sh", "-c", script, **options)


@both_perfs
@pytest.mark.parametrize("flags", ["", "-z", "--aio --threads"])
def test_perf_script_reads_tracepoints_from_a_pipe(perf, flags):
    script = f"echo noise; exec {workload('storm')} 2 5000"
    reader = f"{tool(perf)} script -i - -F comm,event"
    result = through_pipe((*CALLS, *ROOMY, *flags.split()), script, reader, under=with_tracefs())
    lines = [line.split() for line in result.stdout.splitlines()]
    assert lines.count(["storm", f"{TRACEPOINT}:"]) == 10000
    assert "noise" in result.stderr


@both_perfs
@pytest.mark.parametrize("flags", ["", "-z"])
def test_perf_script_reads_stacks_from_a_pipe(perf, flags):
    reader = f"{tool(perf)} script -i - -F ip,sym"
    result = through_pipe((*SMALL_STACKS, *flags.split()), f"{workload('spin')} 50", reader)
    assert result.stdout.count(" main\n") > 25


@pytest.mark.parametrize("flags", ["", "-z"])
def test_ringtap_reads_its_own_pipe(flags):
    reader = '"$0" export -f folded -i -'
    result = through_pipe((*SMALL_STACKS, *flags.split()), f"{workload('spin')} 50", reader)
    assert ";main;spin " in result.stdout


def test_a_reader_that_ends_leaves_the_command_unharmed():
    script = f"{workload('spin')} 400; touch survived"
    result = through_pipe((), script, "head -c 1 >/dev/null", status=125)
    assert "reading the recording has ended" in result.stderr
    assert Path("survived").exists()


@both_perfs
def test_raw_stacks_are_trimmed_and_perf_unwinds_them(perf):
    recording = record("-q", "--no-unwind", "-F", 1000, "--", workload("spin"), 50)
    assert "contents of memory" in recording.result.stderr
    sizes = [len(sample.body) for sample in PerfData(recording.path).records(SAMPLE)]
    assert sorted(sizes)[len(sizes) // 2] < 32 * 1024
    script = run(tool(perf), "script", "-F", "ip,sym", "--no-inline").stdout
    assert script.count(" main\n") > 25
    assert recording.stacks().share("main", "spin") > 0.8


def test_perf_unwinds_the_raw_stacks_of_a_running_process_in_a_later_file():
    flags = ("--no-unwind", "-F", 1000, "--switch-output")
    with puppet() as target, watching(*flags, "-p", target.pid) as process:
        target.do("burn", 50)
        process.send_signal(signal.SIGUSR2)
        assert any("wrote" in line for line in process.stderr)
        target.do("burn", 50)
        interrupted(process)
    first, second = Path().glob("perf.data.*")
    for path in (first, second):
        script = run(tool("perf"), "script", "-i", path, "-F", "ip,sym", "--no-inline").stdout
        assert script.count(" work\n") > 25


@pytest.mark.parametrize("flags", ["", "--aio", "--aio=2 --threads", "-z1"])
@pytest.mark.parametrize("limit", ["tmpfs", "ulimit"])
def test_a_full_output_gives_an_error_a_readable_file_and_an_unharmed_command(limit, flags):
    def has_failed():
        target.do("call", 10000)
        return "cannot write" in Path("errors").read_text()

    # No multiple of a block, so the last write is a short one.
    size = 300000 if "-z" in flags else 4000000
    os.mkdir("small")
    if limit == "tmpfs":
        keep = '"$@" || status=$?; cp small/perf.data .; exit $status'
        under = with_mounts(f"mount -t tmpfs -o size={size} - small; exec 2>errors; {keep}")
    else:
        under = ("sh", "-c", 'exec "$@" 2>errors', "sh", "prlimit", f"--fsize={size}")
    output = "small/perf.data" if limit == "tmpfs" else "perf.data"
    with launched(*CALLS, *flags.split(), "-m", 256, "-o", output, under=under) as both:
        process, target = both
        wait_until(has_failed)
        assert target.do("thread", 1)
        recording = ended(process, 125)
    cause = "No space left" if limit == "tmpfs" else "ulimit -f"
    assert Path("errors").read_text().count(cause) == 1
    info = recording.info()
    assert not info["finished"]
    assert 0 < samples_seen_by("perf") == samples_seen_by("perf-6.12") <= info["samples"]


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--per-thread --threads", "without --per-thread"),
        ("--per-thread --affinity=cpu", "without --per-thread"),
        ("--no-unwind --call-graph fp", "--call-graph dwarf"),
        ("-o - --switch-output", "only a file can be rotated"),
        ("-F 99 -c 1000", "either -F or -c"),
        ("-z23", "22"),
        ("--aio=0", "--aio"),
        ("-z 3", "write -z3"),
        ("--aio 4", "write --aio=4"),
        ("--threads core", "write --threads=core"),
        ("--switch-output 30s", "write --switch-output=30s"),
        *((flag, f"{flag} is a flag of perf record") for flag in ("-B", "-n", "-I")),
    ],
)
def test_what_cannot_work_is_refused_before_the_command_starts(flags, cause):
    result = ringtap("record", *flags.split(), "--", "touch", "ran", status=125)
    assert cause in result.stderr
    assert not result.stdout
    assert not os.listdir()
