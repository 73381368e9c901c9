"""ringtap report: its numbers against the folded stacks, and its layout on awkward trees."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

import pytest
from harness import new_folder, record, ringtap, run, tool, workload
from terminal import shown, terminal

SHARE = re.compile(r"([\d.]+)%")
GUIDES = "│├└ "


class Line(NamedTuple):
    total: float
    indent: int
    text: str


def table(report):
    """The shares in each row, by the function's name: [self] or [self, total]."""
    titles, *rows = report.split("\n\n")[1].splitlines()
    column = titles.index("Function")
    return {
        row[column:]: [float(share) for share in SHARE.findall(row[:column])]
        for row in rows
        if "more function" not in row
    }


def tree(report):
    titles, *rows = report[report.index("\n  Total") + 1 :].splitlines()
    column = titles.index("Call tree")
    lines = []
    for row in filter(None, rows):
        text = row[column:].lstrip(GUIDES)
        lines.append(Line(float(SHARE.search(row)[1]), len(row) - column - len(text), text))
    return lines


def line_of(lines, name):
    (line,) = (line for line in lines if line.text.split(" (")[0] == name)
    return line


def on_terminal(columns, *arguments):
    return shown("report", *arguments, size=(24, columns))


def record_evenly(*command, flags=(), **options):
    """With a fixed period, shares of weight are shares of samples."""
    return record("-c", 250_000, *flags, "--", *command, **options)


def record_shape(shape):
    return record_evenly(workload("shapes"), shape, flags=("--call-graph", "dwarf,32768"))


@pytest.fixture(scope="module")
def deep():
    return record_evenly(workload("deep"), 20, 64, 40, output=new_folder() / "deep.data")


def test_the_heading_sums_up(deep):
    heading = deep.read("report").stdout.split("\n\n")[0]
    info = deep.info()

    assert "deep 20 64 40" in heading
    assert "% whole" in heading
    assert f"{info['events'][0]['name']}: {info['samples']:,} samples" in heading
    if "clock" in info["events"][0]["name"]:
        amount, unit = re.search(r"([\d.]+) (m?s) of CPU time", heading).groups()
        seconds = float(amount) / (1000 if unit == "ms" else 1)
        assert seconds == pytest.approx(info["samples"] * 250e-6, rel=0.01)


def test_the_table_has_self_and_total_shares(deep):
    rows = table(deep.read("report").stdout)
    stacks = deep.stacks()

    assert list(rows.values()) == sorted(rows.values(), key=lambda shares: -shares[0])
    for name in ("descend", "heavy", "light"):
        own = sum(samples for stack, samples in stacks.items() if stack[-1] == name)
        shares = [100 * own / stacks.total(), 100 * stacks.share(name)]
        assert rows[name] == pytest.approx(shares, abs=0.01)


def test_children_orders_by_total_and_no_children_hides_it(deep):
    by_total = table(deep.read("report", "--children").stdout)
    alone = table(deep.read("report", "--no-children", "--stdio").stdout)

    assert list(by_total).index("main") < list(by_total).index("heavy")
    # A function is listed only for samples of its own, which even main() may get.
    assert ("main" in alone) <= any(stack[-1] == "main" for stack in deep.stacks())
    assert "__libc_start_main" in by_total
    assert all(shares[0] > 0 for shares in alone.values())
    assert alone["heavy"] == by_total["heavy"][:1]


def test_numbers_of_samples(deep):
    samples = deep.stacks().under("heavy").total()
    report = deep.read("report", "-n").stdout
    assert re.search(rf"% +{samples:,} .*├ heavy\n", report)


def test_the_tree_starts_at_callers_and_collapses_recursion(deep):
    lines = tree(deep.read("report").stdout)
    main, descend, heavy, light = (line_of(lines, n) for n in ("main", "descend", "heavy", "light"))

    assert lines[0].text == "deep (thread)"
    assert lines.index(main) + 1 == lines.index(descend) < lines.index(heavy) < lines.index(light)
    assert descend.text == "descend (up to 20 deep)"
    assert main.indent == descend.indent < heavy.indent == light.indent
    assert heavy.total == pytest.approx(100 * deep.stacks().share("heavy"), abs=0.01)


def test_calls_from_every_level_of_a_recursion_are_merged():
    recording = record_shape("comb")
    rung = line_of(tree(recording.read("report").stdout), "rung")
    assert rung.total == pytest.approx(100 * recording.stacks().share("rung"), abs=0.01)


@pytest.mark.parametrize(
    "flags", [["-g", "callee"], ["--call-graph= CALLEE"], ["-ggraph,2,callee"]]
)
def test_callees_first(deep, flags):
    names = [line.text for line in tree(deep.read("report", *flags).stdout)]
    after = names.index("heavy") + 1
    assert names[after : after + 2] == ["descend (up to 20 deep)", "main"]


def test_header_and_quiet(deep):
    def report(*flags, **options):
        return deep.read("report", "-g", "none", *flags, **options)

    plain = report().stdout
    header = report("--header", "-f").stdout.removesuffix("\n" + plain)
    assert f"Kernel      {os.uname().release}\n" in header
    assert re.fullmatch(r"Event +\S+\n", report("--header-only").stdout.removeprefix(header))
    rows = [row for row in plain.split("\n\n")[1].splitlines()[1:] if "more function" not in row]
    assert report("-q").stdout.splitlines() == rows
    assert "ringtap info --json" in report("--header", "--json", status=2).stderr


def test_inverted_is_callers_first(deep):
    assert deep.read("report", "-g", "callee", "-G").stdout == deep.read("report").stdout


def test_no_tree(deep):
    report = deep.read("report", "-g", "none").stdout
    assert "heavy" in table(report)
    assert "Call tree" not in report


def test_the_limit_holds_in_table_and_tree(deep):
    limit = 50 * (deep.stacks().share("heavy") + deep.stacks().share("light"))
    report = deep.read("report", "--percent-limit", f" {limit:.1f} %").stdout

    assert "heavy" in table(report)
    assert line_of(tree(report), "heavy")
    assert "light" not in report
    assert "more function" in report


def test_a_long_chain_stays_at_one_indent():
    lines = tree(record_shape("chain").read("report").stdout)
    calls = [line for line in lines if line.text in ("ping", "pong")]

    assert len(calls) == 1001
    assert len({line.indent for line in calls}) == 1


def test_deep_branching_fits_a_terminal():
    record_shape("ladder")
    report = on_terminal(80, "--percent-limit", 0)

    assert "ladder<2>" in report
    assert max(len(row) for row in report[report.index("\n  Total") :].splitlines()) <= 80


def test_long_names_are_short_on_a_terminal_and_whole_in_a_pipe():
    recording = record_shape("name")
    (name,) = (name for name in recording.stacks().functions() if name.startswith("Ledger<"))
    piped = recording.read("report").stdout
    short = on_terminal(80)

    assert len(name) > 200
    assert name in table(piped)
    assert line_of(tree(piped), name)
    assert any(re.fullmatch(r"Ledger<.*\.\.[> ]+::balance", row) for row in table(short))
    assert max(len(row) for row in short.splitlines()) <= 80


def test_kernel_functions_are_marked_where_they_are_sampled():
    recording = record("--", "dd", "if=/dev/zero", "of=/dev/null", "bs=1M", "count=2000")
    marked = any(name.startswith("[k] ") for name in table(recording.read("report").stdout))
    assert marked != recording.info()["events"][0]["user_only"]


def test_without_stacks_there_is_only_the_table():
    report = record("--call-graph", "none", "--", workload("spin"), 50).read("report").stdout

    assert len(table(report)["spin"]) == 1
    assert "Call tree" not in report


def test_names_from_outside_are_made_harmless():
    program = shutil.copy(workload("spin"), "./a\x1b[2J\nb")
    report = record("--", program, 30).read("report").stdout

    assert "\x1b" not in report
    assert tree(report)[0].text == r"a\x1b[2J\x0ab (thread)"


def test_a_recording_without_samples_says_what_to_do():
    result = record("-c", "1000G", "--", "true").read("report")

    assert "has no samples" in result.stderr
    assert "record a longer run" in result.stderr
    assert "Function" not in result.stdout


def as_json(recording, *flags):
    return json.loads(recording.read("report", "--json", *flags).stdout)


def rows_of(recording, *flags):
    (event,) = as_json(recording, *flags)["events"]
    return event["rows"]


def test_json_has_every_row_and_the_promised_shape(deep):
    report, stacks = as_json(deep), deep.stacks()
    (event,) = report["events"]
    (heavy,) = (row for row in event["rows"] if row["symbol"] == "heavy")
    own = stacks.where(lambda stack: stack[-1] == "heavy").total()
    total = stacks.under("heavy").total()

    assert (report["version"], report["sort"], event["tree"]) == (1, ["dso", "symbol"], None)
    assert sum(row["self"]["samples"] for row in event["rows"]) == event["samples"]
    assert (event["samples"], event["weight"]) == (stacks.total(), stacks.total() * 250_000)
    assert heavy == {
        "dso": "deep",
        "path": str(workload("deep")),
        "kernel": False,
        "symbol": "heavy",
        "named": True,
        "inlined": False,
        "self": {"samples": own, "weight": own * 250_000},
        "total": {"samples": total, "weight": total * 250_000},
    }


def test_the_json_tree_holds_the_folded_stacks(deep):
    path, stacks = [], {}
    for node in as_json(deep, "-g", "caller")["events"][0]["tree"]:
        path[node["depth"] :] = [node["name"]]
        if node["self"]["samples"]:
            stack = tuple(path[1:])
            stacks[stack] = stacks.get(stack, 0) + node["self"]["samples"]
    assert stacks == deep.stacks()


@pytest.mark.parametrize(
    ("keys", "titles"),
    [
        ("comm", ["Thread"]),
        ("sym,dso", ["Function", "Binary"]),
        ("overhead,PID, tid,comm,comm", ["PID", "TID", "Thread"]),
        ("+srcline", ["Binary", "Function", "Line"]),
    ],
)
def test_sort_chooses_the_columns(deep, keys, titles):
    words = deep.read("report", "-s", keys).stdout.split("\n\n")[1].split("\n")[0].split()
    assert [word for word in words if word not in ("Self", "Total", "Time")] == titles


def test_sort_by_process_and_cpu():
    cpu = max(os.sched_getaffinity(0))
    script = f"{workload('spin')} 30 & echo $!; {workload('spin')} 30 & echo $!; wait"
    pinned = ("taskset", "-c", str(cpu))
    recording = record("--sample-cpu", "--", "sh", "-c", script, under=pinned)
    rows = [row for row in rows_of(recording, "-s", "pid,cpu,comm") if row["comm"] == "spin"]

    assert sorted((row["pid"], row["cpu"]) for row in rows) == sorted(
        (int(pid), cpu) for pid in recording.result.stdout.split()
    )


def test_sort_by_source_line():
    recording = record("--", workload("spin"), 50)
    hottest = rows_of(recording, "-s", "srcline")[0]
    source = Path(hottest["file"]).read_text().splitlines()

    assert "burn(milliseconds)" in source[hottest["line"] - 1]
    assert f" spin.c:{hottest['line']}\n" in recording.read("report", "-s", "srcline").stdout


def test_inlined_functions_are_marked():
    recording = record("--", workload("inlined"), 40)
    report = recording.read("report").stdout

    assert re.fullmatch(r"shop::Till<int>::count.* \(inlined\)", next(iter(table(report))))
    assert any(re.fullmatch(r"shop::open.* \(inlined\)", line.text) for line in tree(report))
    assert rows_of(recording)[0]["inlined"]
    assert "shop::" not in recording.read("report", "--no-inline").stdout


def test_a_key_that_cannot_be_used_says_what_to_do(deep):
    assert "--sample-cpu" in deep.read("report", "-s", "cpu", status=1).stderr
    assert "comm, pid, tid" in deep.read("report", "-s", "mispredict", status=1).stderr


def test_each_event_has_a_table_and_weighs_by_period():
    events = "cpu-clock/period=500000/,page-faults/period=3/"
    recording = record("-e", events, "--", workload("spin"), 30)
    clock, faults = as_json(recording)["events"]

    assert (clock["unit"], clock["weight"]) == ("nanoseconds", clock["samples"] * 500_000)
    assert (faults["unit"], faults["weight"]) == ("events", faults["samples"] * 3)
    assert recording.read("report").stdout.count("  Function\n") == 2


def test_a_binary_without_symbols_is_named_only_if_it_matters():
    # With the same build id, it would borrow the names of the other program.
    run(tool("strip"), workload("spin", "-Wl,--build-id=0xba5eba11ba5eba11"), "-o", "bare")
    recording = record("--", "sh", "-c", f"./bare 40; {workload('spin')} 40")
    (nameless,) = (b for b in as_json(recording)["without_symbols"] if "bare" in b["path"])

    assert nameless["cause"] == "stripped"
    assert re.search(r"No symbols .*/bare, which is stripped", recording.read("report").stdout)
    assert "/bare, which" not in recording.read("report", "-d", "spin").stdout


def test_a_long_binary_name_keeps_its_row_in_line():
    program = shutil.copy(workload("spin"), "./" + "long" * 15)
    recording = record("--", "sh", "-c", f"{program} 30; {workload('deep')} 5 64 5")

    for report in (recording.read("report").stdout, on_terminal(80)):
        assert {"spin", "heavy"} <= set(table(report))


def test_colour_is_for_terminals_that_want_it(deep):
    plain = shown("report", "-i", deep.path)
    coloured = shown("report", "-i", deep.path, env={"NO_COLOR": None})

    assert "\x1b[31m" in coloured
    assert re.sub(r"\x1b\[\d*m", "", coloured) == plain
    assert shown("report", "-i", deep.path, env={"NO_COLOR": None, "TERM": "dumb"}) == plain


def test_the_pager_gets_the_report_on_a_terminal_only(deep):
    plain = shown("report", "-i", deep.path)
    pager = {"PAGER": "tr a-z A-Z"}

    assert shown("report", "-i", deep.path, env=pager) == plain.upper()
    assert shown("report", "-i", deep.path, "--no-pager", env=pager) == plain
    assert shown("report", "-i", deep.path, env={"PAGER": "no-such-pager"}) == plain
    assert "heavy" in deep.read("report", env={**pager, "TERM": "xterm"}).stdout


def test_less_waits_only_if_the_report_is_long(deep):
    tool("less")
    command = ("report", "-i", deep.path)
    options = {"env": {"PAGER": None}, "streams": ("stdout", "stderr")}

    assert "Call tree" in shown(*command, size=(500, 100), **options)
    with terminal(*command, size=(5, 100), **options) as screen:
        screen.wait_for("Command")
        screen.press("q")
        assert "Call tree" not in screen.all_text()


def test_slow_work_shows_progress_and_erases_it():
    stream = ringtap("record", "-o", "-", "--", workload("spin"), 20, text=False).stdout
    with terminal("report", streams=("stdout", "stderr"), stdin=subprocess.PIPE) as screen:
        screen.wait_for("Reading")
        screen.process.stdin.buffer.write(stream)
        screen.process.stdin.close()
        screen.process.stdin = None
        progress, _, report = screen.all_text().rpartition("\r\x1b[K")

    assert "\n" not in progress
    assert "Reading" not in report
    assert "spin" in table(report)


@pytest.mark.parametrize("flags", [["-i", "-"], []])
def test_a_recording_can_come_through_a_pipe(flags):
    stream = ringtap("record", "-o", "-", "--", workload("spin"), 20, text=False).stdout
    assert "spin" in table(ringtap("report", *flags, feed=stream, text=False).stdout.decode())
