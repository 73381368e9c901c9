"""`ringtap stat`: known counts, its arithmetic, and perf's layouts."""

import json
import re
import signal
from pathlib import Path

import pytest
from harness import (
    binary,
    finish,
    hear,
    preloading,
    ringtap,
    run,
    start,
    tell,
    tool,
    wait_until,
    with_tracefs,
    workload,
)

GETPPID = "syscalls:sys_enter_getppid"


def rows(text):
    return [line.split(",") for line in text.splitlines()]


def on_shared_pmu(*arguments):
    """See workloads/shared_pmu.c."""
    return ringtap("stat", *arguments, env=preloading("shared_pmu")).stderr.replace(":u", "")


def test_counts_are_exact_in_groups_and_over_runs():
    events = f"{{task-clock,{GETPPID}}}"
    command = ("stat", "-x,", "-r3", "-e", events, workload("storm"), 3, 1000)
    calls = rows(ringtap(*command, under=with_tracefs()).stderr)[1]
    assert calls[:4] == ["3000", "", GETPPID, "0.00%"]


def test_intervals_add_up():
    script = f"{workload('storm')} 2 500; sleep 0.1; {workload('storm')} 1 500"
    command = ("stat", "-x,", "-I10", "-e", GETPPID, "sh", "-c", script)
    lines = rows(ringtap(*command, under=with_tracefs()).stderr)
    shell = rows(
        ringtap("stat", "-x,", "-e", GETPPID, "sh", "-c", ":", under=with_tracefs()).stderr
    )
    assert len(lines) > 1
    assert sum(int(row[1]) for row in lines if row[1].isdigit()) == 1500 + int(shell[0][0])


def test_an_ordinary_user_counts_page_faults():
    def faults(pages):
        # Without huge pages (PR_SET_THP_DISABLE), each of these takes one fault.
        script = (
            "import ctypes, mmap; ctypes.CDLL(None).prctl(41, 1, 0, 0, 0)\n"
            f"memory = mmap.mmap(-1, {pages} * mmap.PAGESIZE)\n"
            f"for page in range({pages}): memory[page * mmap.PAGESIZE] = 1"
        )
        command = ("stat", "-j", "-e", "faults", "/usr/bin/python3", "-Sc", script)
        return float(json.loads(ringtap(*command, user=True).stderr)["counter-value"])

    assert faults(5001) - faults(1) == pytest.approx(5000, abs=100)


def test_shared_counters_are_scaled_and_divided():
    events = "cycles,instructions,branches,branch-misses,cache-references,cache-misses,bus-cycles"
    assert on_shared_pmu("-x,", "-e", events, "true").splitlines() == [
        "4000,,cycles,2000,25.00,,",
        "6000,,instructions,4000,50.00,1.50,insn per cycle",
        "800,,branches,8000,100.00,,",
        "20,,branch-misses,4000,50.00,2.50,of all branches",
        "<not counted>,,cache-references,0,0.00,,",
        "3000000000000,,cache-misses,1000000000000,33.33,,",
        "<not supported>,,bus-cycles,0,100.00,,",
    ]
    unscaled = on_shared_pmu("--no-scale", "-e", "cycles", "true")
    assert re.search(r" 1000 +cycles +\(25.00%\)\n", unscaled)


def test_spread_is_the_standard_error_of_the_mean():
    # 4000, 8000 and 12000 deviate by 4000, and that over the root of 3 is 28.87% of 8000.
    text = on_shared_pmu("-r3", "-e", "cycles", "true")
    assert re.search(r" 8000 +cycles +\( \+- 28.87% \)  \(25.00%\)\n", text)
    assert "for 'true' (3 runs):" in text
    assert re.search(r"\d \+- [\d.]+ seconds time elapsed  \( \+-", text)


@pytest.mark.parametrize("flags", [(), ("-x,",), ("-x,", "-r2"), ("-j",), ("-j", "-r2")])
def test_layout_is_that_of_perf(flags):
    def shape(program):
        events = "task-clock,page-faults,major-faults"
        text = run(program, "stat", *flags, "-e", events, "sleep", "0.01").stderr
        text = re.sub(r"[KM ]/sec *", "/sec", text.replace(",/", ", /").replace('"/', '" /'))
        # Leading digits count as the space that they fill.
        return re.sub(r"\d(?=\d)", "" if flags else " ", re.sub(r"\d", "0", text)).replace(
            " /", "/"
        )

    assert shape(binary()) == shape(tool("perf-6.12"))


def test_default_events_and_times():
    text = ringtap("stat", workload("spin"), 50).stderr
    names = re.findall(r"^.{18} .{4} ([a-z-]+)(?::u)?  ", text, re.MULTILINE)
    assert " ".join(names) == (
        "task-clock context-switches cpu-migrations page-faults"
        " cycles instructions branches branch-misses"
    )
    seconds = {name: float(value) for value, name in re.findall(r"([\d.]+) seconds (\w+)", text)}
    assert 0.045 < seconds["user"] + seconds["sys"] < seconds["time"] + 0.005
    assert float(re.search(r"([\d.]+) msec", text)[1]) > 45


def test_a_process_is_counted_until_it_ends():
    with start(workload("on_cue"), "cued", stdin=-1) as target:
        hear(target)
        command = ("stat", "-x,", "-I20", "-e", "task-clock", "-o-", "-p", target.pid)
        with start(binary(), *command) as stat:
            wait_until(lambda: "<not counted>" in hear(stat))
            tell(target)
            hear(target)
            finish(target)
            assert re.search(r",\d+\.\d\d,msec,task-clock", stat.stdout.read())
            assert stat.wait() == 0


@pytest.mark.parametrize(
    ("command", "status"),
    [(("sh", "-c", "exit 7"), 7), (("sh", "-c", "kill $$"), 143), (("./absent",), 127)],
)
def test_status_is_the_commands(command, status):
    assert ("counter stats" in ringtap("stat", *command, status=status).stderr) == (status != 127)


def test_a_signal_ends_the_runs():
    with start(binary(), "stat", "-r9", "sh", "-c", "echo; exec sleep 100") as stat:
        hear(stat)
        stat.send_signal(signal.SIGTERM)
        assert "seconds time elapsed\n" in finish(stat, 143).stderr


def test_every_run_inherits_our_signals():
    command = ("grep", "^Sig[BI]", "/proc/self/status")
    assert ringtap("stat", "-r2", *command).stdout == 2 * run(*command).stdout


def test_output_goes_to_a_file_as_text():
    for flags in ((), ("--append",)):
        assert not ringtap("stat", "-o", "counts", *flags, "true", "\x1b[2J").stdout
    assert Path("counts").read_text().count("for 'true \\x1b[2J':") == 2
    assert "cannot write" in ringtap("stat", "-o", "/dev/full", "true", status=125).stderr


@pytest.mark.parametrize(
    "words",
    [
        *("", "-x, -j true", "-r2 -I10 true", "-I0 true", "--append true", "-e nonsense true"),
        *("--per-thread true", "--per-socket true", "--per-core -A true", "--timeout 0 true"),
        *("--interval-count 2 true", "-I10 --interval-count 2 --timeout 50 true", "-D -1 true"),
    ],
)
def test_mistakes_get_a_cause_and_a_cure(words):
    assert len(ringtap("stat", *words.split(), status=125).stderr.splitlines()) == 2
