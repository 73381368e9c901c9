"""One recorder outlasts any number of threads and commands. bench/scale.py takes the figures."""

import os
import re
import subprocess
from itertools import pairwise
from pathlib import Path

import pytest
from harness import Recording, binary, finish, hear, recorder, run, start, tell, tool, workload

ROUNDS = 4
COMMANDS = 400
# A sanitizer would otherwise hold on to all that is freed.
REUSE_MEMORY = {"ASAN_OPTIONS": "quarantine_size_mb=0:thread_local_quarantine_size_kb=0"}


def heap_size(pid):
    """In bytes. Rings are left out, since they are shared with the kernel."""
    return 1024 * int(re.search(r"RssAnon:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])


def test_memory_levels_off_under_short_commands():
    # An ended process is remembered for a second, so each round outlasts that.
    script = f"{workload('churn')} commands {COMMANDS}; sleep 1.3; echo; read next; " * ROUNDS
    sizes = []
    with recorder("-F", 100, script=script, output="/dev/null", env=REUSE_MEMORY) as process:
        for _ in range(ROUNDS):
            hear(process)
            sizes.append(heap_size(process.pid))
            tell(process)
        finish(process)
    # A process takes over 500 bytes to remember. A round may also be first to fill some buffer.
    assert min(after - before for before, after in pairwise(sizes)) < 250 * COMMANDS


@pytest.mark.parametrize("kind", ["commands", "threads", "jits"])
def test_short_lives_have_their_names_and_mappings(kind):
    with recorder(script=f"{workload('churn')} {kind} 300") as process:
        finish(process)
    recording = Recording(Path("perf.data"))
    assert recording.stacks().threads() - {"sh", "ringtap"} == {"churn"}
    info = recording.info()
    assert info["stacks"]["cut_causes"]["no_mapping"] <= info["samples"] / 100


def test_a_long_perf_map_costs_the_recorder_no_memory():
    def peak(lines):
        command = (
            binary(),
            "record",
            "-e",
            "cpu-clock:u",
            "-F",
            200,
            "--",
            workload("burden"),
            "map",
            lines,
        )
        result = run("/usr/bin/time", "-f", "%M", *command)
        Path(result.stdout.strip()).unlink()
        assert Recording(Path("perf.data")).stacks().under("com.example.Generated0::method")
        return 1024 * int(result.stderr.split()[-1])

    # Keeping a line takes about 100 bytes.
    assert peak(500_000) - peak(5) < 30 * 500_000


@pytest.mark.unsanitized
def test_rings_are_drained_while_hundreds_of_threads_are_enabled_again():
    """A thread that starts just then may miss the first time, so it is done several times."""
    cpus, threads = os.cpu_count(), 600
    with start(workload("burden"), "threads", threads, stdin=subprocess.PIPE) as target:
        hear(target)
        strace = (tool("strace"), "-o", "calls", "-e", "ioctl,epoll_wait")
        flags = ("-e", "cpu-clock", "-F", 500, "-p", target.pid)
        run(*strace, binary(), "record", *flags, "--", "sleep", 1)
    passes = Path("calls").read_text().split("epoll_wait")
    first, *later = (re.findall(r"(\d+), PERF_EVENT_IOC_ENABLE", calls) for calls in passes)
    assert len(first) == len(set(first)) > threads * cpus
    assert sum(map(len, later)) > max(map(len, later)) == 512
    assert Recording(Path("perf.data")).stacks().under("threads", "work")
