"""The command lines that perf's tutorials teach, with only the program's name changed.

Those that watch the whole machine are in tests/guest/test_targets.py.
"""

import re
import struct
from pathlib import Path

import pytest
from harness import (
    Recording,
    Stacks,
    binary,
    new_folder,
    record,
    run,
    start,
    with_tracefs,
    workload,
)

GETPPID = "syscalls:sys_enter_getppid"


def shell(line, pid="", **options):
    """Runs a line in which perf is ringtap, ./app spins for 100 ms, and ./calls makes 20 calls."""
    variables = {"PID": str(pid), **options.pop("env", {})}
    line = line.replace("./app", f"{workload('spin')} 100")
    line = line.replace("./calls", f"{workload('storm')} 2 10")
    under = with_tracefs() if re.search("syscalls:|sched:|probe:", line) else ()
    script = f'perf() {{ {binary()} "$@"; }}; {line}'
    return run("bash", "-o", "pipefail", "-c", script, env=variables, under=under, **options)


def recorded():
    return Recording(Path("perf.data").absolute())


def has_pmu():
    return "cycles" in shell("perf list hw", status=None).stdout


@pytest.mark.parametrize(
    ("line", "frequency"),
    [
        ("perf record ./app", 4000),
        ("perf record -F 99 ./app", 99),
        ("perf record -F99 -g -- ./app", 99),
        ("perf record -F 997 --call-graph dwarf,16384 -g -o perf.data ./app", 997),
        ("perf record --call-graph=dwarf --freq=500 --sample-cpu --aio -z ./app", 500),
        ("perf record -i -g -e cycles:u -- ./app", 4000),
        ("perf record -e cycles -F 250 ./app", 250),
        ("perf record -k 1 -g -e cpu-clock -F 999 ./app", 999),
        ("perf record -k mono -m 512 -q -N -T -s -g -F 500 ./app", 500),
        ("perf record -F 999 -g -o - ./app >perf.data", 999),
    ],
)
def test_record_samples_a_command(line, frequency):
    shell(line)
    (event,) = recorded().info()["events"]
    # The kernel lowers its limit on a slow machine.
    limit = int(Path("/proc/sys/kernel/perf_event_max_sample_rate").read_text())
    assert event["frequency"] in (frequency, min(frequency, limit))
    assert recorded().stacks().under("main", "spin")


def test_record_attaches_for_as_long_as_a_command_lasts():
    # In place of `sleep 10`, this waits until the process has run for five more ticks.
    ticks = '$(cut -d" " -f14 /proc/$PID/stat)'
    sleep = f"end=$(({ticks} + 5)); until [ {ticks} -gt $end ]; do sleep 0.02; done"
    with start(workload("spin"), 1e6) as process:
        shell(f"perf record -F 999 -p $PID -g -- sh -c '{sleep}'", process.pid)
        assert process.poll() is None
    assert recorded().stacks().threads() == {"spin"}
    assert recorded().stacks().under("main", "spin")


@pytest.mark.parametrize(
    ("line", "samples"),
    [
        (f"perf record -e {GETPPID} -g ./calls", 20),
        ("perf record -e syscalls:sys_enter_getpp* -c 1 ./calls", 20),
        (f"perf record -e {GETPPID} --filter 'common_pid == 1' ./calls", 0),
    ],
)
def test_record_traces(line, samples):
    shell(line)
    assert recorded().info()["samples"] == samples


def test_cycles_alone_give_way_to_the_clock_aloud():
    said = shell("perf record -q -e cycles:u -g -- ./app").stderr
    name = recorded().info()["events"][0]["name"]
    assert name == ("cycles:u" if has_pmu() else "cpu-clock:u")
    assert ("no counter for cycles:u: sampling cpu-clock:u" in said) == (name != "cycles:u")
    # A period in cycles, or a second event, would mean something else beside a clock.
    for flags in ("-e cycles -c 100000", "-e cycles,faults"):
        shell(f"perf record {flags} true", status=0 if name == "cycles:u" else 125)


def test_verbose_record_says_how_events_were_opened():
    said = shell("perf record -vv -e context-switches -c 5 -e cpu-clock/freq=99/u true").stderr
    assert "context-switches: type 1, config 0x3, sample_period 5," in said
    assert re.search(r"u: type 1, config 0, sample_freq 99, .*, inherit, exclude_kernel\n", said)


@pytest.fixture(scope="module")
def deep():
    """With a fixed period, shares of weight are shares of samples."""
    flags = ("-e", "cpu-clock:u", "-c", 250_000, "--sample-cpu")
    return record(*flags, workload("deep"), 3, 64, 30, output=new_folder() / "perf.data")


def read(recording, line, **options):
    return shell(line, cwd=recording.path.parent, **options).stdout


@pytest.mark.parametrize(
    ("line", "present", "absent"),
    [
        ("perf report", r"% +\S+ \w+  deep +heavy\n[\s\S]*Call tree, callers first", "Samples"),
        ("perf report -n --stdio", r"Self +Time +Samples +Total", "Kernel"),
        ("perf report --stdio --no-children", r"Self +Time +Binary", "Total +Time"),
        ("perf report -f --header --demangle -i perf.data", r"\nKernel +\d", "Samples"),
        ("perf report --sort=dso", r"Binary\n.* deep\n", "heavy"),
        ("perf report --sort comm,dso,symbol", r"Thread +Binary +Function", "PID"),
        ("perf report --sort=cpu", r"CPU\n.* \d+\n", "heavy"),
        ("perf report --stdio -s srcline", r" deep\.c:\d+\n", "Call tree"),
        ("perf report -g none --percent-limit 25", "heavy", "light"),
        ("perf report -g 'graph,0.5,caller'", "callers first, down to 0.5%", "callees"),
        ("perf report -g graph,.5,callee,function", "callees first, down to 0.5%", "callers first"),
        ("perf report --stdio -G", "callers first", "callees"),
        ("perf report --call-graph=no", "heavy", "Call tree"),
        ("perf report --no-call-graph", "heavy", "Call tree"),
        ("perf report -v", r" /\S+/deep +heavy", r" deep +heavy"),
        ("perf report --dsos=deep --symbols=light -g none", r"\n100.00% .* light\n", "heavy"),
        ("perf report --stdio -g flat", r"\n[\d.]+%\n\t_start\n(\t.*\n)+\theavy\n", "Call tree"),
        ("perf report --stdio -n -g folded", r"\n[\d.]+% _start;\S*;descend;heavy\n", "Self"),
        ("perf report -g folded,25,callee,period", r"\n\d+0000 heavy;descend;", "light"),
        ("perf script", r"cpu-clock:u: \n\t +\w+ heavy\+0x\w+ \(/", "#"),
        ("perf script -F +pid", r"^deep +(\d+)/\1 ", "#"),
        (
            "perf script --header -F comm,pid,tid,cpu,time,event,ip,sym,dso",
            r"# cmdline : [\s\S]*\ndeep +\d+/\d+ +\[\d+\] [\s\S]* heavy \(/",
            r"heavy\+",
        ),
    ],
)
def test_reading(deep, line, present, absent):
    text = read(deep, line)
    assert re.search(present, text), text
    assert not re.search(absent, text), text


def test_folded_report_feeds_a_flame_graph(deep):
    line = "perf report --stdio --no-children -n -g folded,0,caller,count -s comm"
    fold = """awk '/^ / { c = $3 } /^[0-9]/ { n = $1; sub(/^[0-9]+ /, ""); print c ";" $0, n }'"""
    assert Stacks.parse(read(deep, f"{line} | {fold}")) == deep.stacks()


def test_fractal_totals_are_shares_of_the_parent(deep):
    text = read(deep, "perf report --stdio -g fractal,0.5,caller").partition("Call tree")[2]
    share = float(re.search(r"([\d.]+)%.* heavy\n", text)[1])
    stacks = deep.stacks()
    assert share == pytest.approx(100 * stacks.share("heavy") / stacks.share("descend"), abs=0.01)
    text = read(deep, "perf report --stdio -g fractal,0.5,callee").partition("Call tree")[2]
    assert re.search(r" light\n100.00% .* descend", text)


def test_separated_report_has_every_row(deep):
    event, titles, *rows = read(deep, "perf report -n -t ,").splitlines()
    assert event.startswith("# Event ")
    assert titles == "# Self,Samples,Total,Binary,Function"
    samples = {row.split(",")[4]: int(row.split(",")[1]) for row in rows}
    assert samples["heavy"] == deep.stacks().under("heavy").total()
    assert sum(int(row.split(",")[1]) for row in rows) == deep.info()["samples"]
    assert "ydeepyheav.\n" in read(deep, "perf report -q -t y")


def test_threads_get_a_table():
    shell(f"perf record -s -e {GETPPID} ./calls")
    threads = shell("perf report -n -T").stdout.rpartition("Thread\n")[2]
    rows = [row.split() for row in threads.splitlines()]
    assert [(row[1], row[4]) for row in rows] == [("10", "storm")] * 2
    assert len({row[2] for row in rows}) == 1
    assert len({row[3] for row in rows}) == 2


@pytest.mark.parametrize(
    ("line", "present"),
    [
        ("perf stat ./app", r"task-clock[\s\S]*page-faults[\s\S]*cycles[\s\S]*seconds sys"),
        ("perf stat -d ./app", "LLC-load-misses"),
        ("perf stat -d -d -d true", "L1-dcache-prefetch-misses"),
        ("perf stat -B -ecycles:u,instructions:u true", r"cycles:u[\s\S]*instructions:u"),
        ("perf stat -e L1-dcache-loads,dTLB-prefetch-misses,r003c true", r"dTLB[\s\S]*r003c"),
        ("perf stat -r 5 true", r"\(5 runs\)[\s\S]* \+- [\d.]+ seconds time elapsed"),
        ("perf stat --null -r 3 true", r"\(3 runs\):\n\n +[\d.]+ \+- [\d.]+ seconds time"),
        ("perf stat -x, true", r"^[\d.]+,msec,task-clock(:u)?,\d+,100.00,"),
        ("perf stat -I 20 -e faults ./app", r"^# +time .*\n +\d+\.\d{9} .* faults"),
        ("perf stat -e 'syscalls:sys_enter_getp*' ./calls", rf" 20 +{GETPPID}"),
        ("perf stat -o counts -e cs true; cat counts >&2", r"^# started on [\s\S]* cs"),
        ("perf stat -e task-clock -p $PID sleep 0.1", r"process id '\d+':\n\n.* task-clock"),
        ("perf stat -e task-clock -t $PID sleep 0.1", r"thread id '\d+':\n\n.* task-clock"),
    ],
)
def test_stat(line, present):
    with start("sleep", 1000) as process:
        text = shell(line, process.pid).stderr
    assert re.search(present, text), text


def grouping_locale():
    """The variables for a locale that groups thousands with commas, in glibc's compiled form."""
    items = [b".", b",", b"\3", b".", b",", b"ANSI_X3.4-1968"]
    header = struct.pack("=8I", 0x20031114, len(items), *range(32, 32 + 16 * len(items), 16))
    Path("grouping").mkdir()
    Path("grouping/LC_NUMERIC").write_bytes(header + b"".join(i.ljust(16, b"\0") for i in items))
    return {"LOCPATH": str(Path.cwd()), "LC_ALL": "", "LC_NUMERIC": "grouping"}


def test_big_numbers_follow_the_locale():
    variables = grouping_locale()
    for flags, count in (("-B", "2,000"), ("--no-big-num", "2000")):
        line = f"perf stat {flags} -e {GETPPID} {workload('storm')} 2 1000"
        assert f" {count}      {GETPPID}" in shell(line, env=variables).stderr


@pytest.mark.parametrize(
    ("line", "cause", "cure"),
    [
        ("perf inject --jit -i perf.data -o jit.data", "inject is a command", "leave that step"),
        ("perf probe --add tcp_sendmsg", "probe is a command", "-e kprobe:"),
        ("perf timechart record", "timechart is a command", "--off-cpu"),
        ("perf record -g dwarf touch ran", "-g takes no value", "--call-graph dwarf"),
        ("perf record --call-graph lbr touch ran", "lbr", "dwarf"),
        ("perf record -e cs/max-stack=5/ touch ran", "max-stack", "ringtap script shorten"),
        ("perf record -e probe:never_made touch ran", "perf probe has not made", "kprobe:"),
        ("perf record -n touch ran", "-n is a flag of perf record", "ringtap stat"),
        ("perf record -B touch ran", "-B is a flag of perf record", "leave it out"),
        ("perf report -D", "-D is a flag of perf report", "ringtap dump"),
        ("perf report --gtk", "--gtk is a flag", "report.html"),
        ("perf report -k vmlinux", "-k is a flag", "leave it out"),
        ("perf report -t , -g graph", "-t prints one table", "leave out -g"),
        ("perf report -g folded -s pid", "only by thread name", "--pid"),
        ("perf report -g graph,period", "only folded and flat", "count"),
        ("perf report --json -T", "are for text", "-s tid"),
        ("perf script report flamegraph", "'report' is not one", "ringtap export"),
        ("perf stat --per-core touch ran", "--per-core shows each core", "add -a"),
        ("perf stat --topdown touch ran", "--topdown is a flag", "-d"),
        ("perf stat -A touch ran", "-A shows each CPU", "add -a"),
        ("perf stat --null -e cs touch ran", "only times a command", "leave it out"),
    ],
)
def test_what_cannot_work_names_the_nearest_cure(line, cause, cure):
    result = shell(line, status=125 if line.split()[1] in ("record", "stat") else 2)
    said = result.stderr.splitlines()
    assert len(said) == 2
    assert cause in said[0]
    assert cure in said[1]
    assert not list(Path().iterdir())
