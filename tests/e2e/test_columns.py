"""`report -F` and `--hierarchy` against perf's, and `-p` for `--pid`."""

import json
import re

import pytest
from harness import new_folder, record, ringtap, run, tool, workload


@pytest.fixture(scope="module")
def two():
    """A recording of two programs."""
    path = new_folder() / "two.data"
    script = f"{workload('deep')} 3 64 30; {workload('spin')} 60"
    record("-e", "cpu-clock:u", "--", "sh", "-c", script, output=path)
    return path


def report(path, *flags):
    return ringtap("report", "-i", path, "--no-inline", *flags).stdout


def perf_report(path, *flags):
    command = ("report", "-f", "-i", path, "--stdio", "-q", "-g", "none", "--no-inline")
    return run(tool("perf-6.12"), *command, *flags).stdout


def row_of(text, name):
    (line,) = (line for line in text.splitlines() if re.search(rf"\b{name}\b", line))
    return [field.strip(" %").removeprefix("[.] ") for field in line.split(";")]


@pytest.mark.parametrize(
    "fields", ["sample,period,overhead,sym", "comm,sym,overhead", "overhead_children,overhead,sym"]
)
def test_fields_are_those_of_perf(two, fields):
    flags = ("-F", fields, "-t", ";", "--children" if "children" in fields else "--no-children")
    for name in ("heavy", "descend"):
        assert row_of(report(two, *flags), name) == row_of(perf_report(two, *flags), name)


def test_fields_choose_the_columns_and_the_order(two):
    def titles(*flags):
        return report(two, *flags).split("\n\n")[1].splitlines()[0].split()

    assert titles("-F", "sym, Sample") == ["Function", "Samples"]
    assert titles("-F", "overhead", "-s", "comm") == ["Self", "Thread"]
    assert (
        " ".join(titles("-F", "+period,tid")) == "Self Time Total Time Period Binary Function TID"
    )
    rows = report(two, "-q", "-F", "overhead_children,sym").splitlines()
    totals = [float(row.split("%")[0]) for row in rows]
    assert totals == sorted(totals, reverse=True)
    assert any(row.endswith(" main") for row in rows)
    assert "'colour' is not a field" in ringtap("report", "-F", "colour", status=2).stderr


def levels(text):
    """Shares by the path of names that leads to them."""
    shares, path = {}, []
    for before, name in re.findall(r"^( *[\d.]+)% +(?:\[\.\] )?(.*?) *$", text, re.MULTILINE):
        path = [*(step for step in path if step[0] < len(before)), (len(before), name)]
        shares[tuple(name for _, name in path)] = float(before)
    return shares


@pytest.mark.parametrize(
    ("keys", "path"), [((), ("deep", "deep", "heavy")), (("-s", "dso,sym"), ("spin", "spin"))]
)
def test_the_hierarchy_is_that_of_perf(two, keys, path):
    ours = levels(report(two, "--hierarchy", "--percent-limit", 0, *keys))
    theirs = levels(perf_report(two, "--hierarchy", *keys))
    for end in range(1, len(path) + 1):
        assert ours[path[:end]] == theirs[path[:end]]
    for parent in (steps for steps in ours if len(steps) < len(path)):
        parts = [share for steps, share in ours.items() if steps[:-1] == parent]
        assert sum(parts) == pytest.approx(ours[parent], abs=0.01 * len(parts))


def test_small_rows_of_a_level_are_summed(two):
    assert re.search(
        r"^100\.00%  \(\d+ smaller\)$", report(two, "-H", "--percent-limit", 100), re.M
    )


def test_p_is_the_process_unless_perf_means_something_else(two):
    pid = json.loads(report(two, "--json", "-s", "pid"))["events"][0]["rows"][0]["pid"]
    for command in (("script",), ("info",), ("export", "-f", "folded")):
        chosen = ringtap(*command, "-i", two, "-p", pid).stdout
        assert chosen == ringtap(*command, "-i", two, "--pid", pid).stdout
        assert chosen != ringtap(*command, "-i", two).stdout
    assert "--pid" in ringtap("report", "-p", pid, status=2).stderr
