"""ringtap diff, on a program whose three functions take as long as they are told to."""

import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest
from harness import new_folder, record, ringtap, workload

# A hypervisor adds up to a sample each time that it takes the CPU, so many samples blur less.
LOSSLESS = ("-F", 4000, "--call-graph", "dwarf,1024", "-m", "2M")


def recorded(program, *times, flags=LOSSLESS):
    return record(*flags, "--", program, *times, output=new_folder() / "perf.data").path


@pytest.fixture(scope="module")
def before():
    return recorded(workload("mix"), 100, 100, 100)


@pytest.fixture(scope="module")
def after():
    """Another build, under another name."""
    program = shutil.copy(workload("mix", "-O1", "-no-pie"), new_folder() / "mix-new")
    return recorded(program, 200, 100, 40)


def changes(*arguments):
    result = json.loads(ringtap("diff", "--json", *arguments).stdout)
    return {change["function"]: change for change in [result["total"], *result["changes"]]}


def test_functions_are_matched_across_builds(before, after):
    found = changes(before, after)
    assert [found[name]["verdict"] for name in ("first", "second", "third")] == [
        "slower",
        "noise",
        "faster",
    ]
    assert found["first"]["percent"] == pytest.approx(100 / 3, abs=6)
    assert found["third"]["percent"] == pytest.approx(-20, abs=6)


def test_totals_are_those_of_the_report(before, after):
    total = changes(before, after)["all"]
    for side, path in (("before", before), ("after", after)):
        (event,) = json.loads(ringtap("report", "--json", "-i", path).stdout)["events"]
        assert total[side] == {"samples": event["samples"], "weight": event["weight"]}


def test_children_count_what_a_function_calls(before, after):
    found = changes("--children", before, after)
    assert found["main"]["after"]["samples"] > 0.95 * found["all"]["after"]["samples"]


def test_shares_see_no_change_in_a_longer_run(before):
    longer = recorded(workload("mix"), 200, 200, 200)
    assert changes(before, longer)["second"]["verdict"] == "slower"
    assert changes("--shares", before, longer)["second"]["verdict"] == "noise"


def test_the_table_has_the_largest_change_first(before, after):
    shutil.copy(before, "perf.data.old")
    shutil.copy(after, "perf.data")
    rows = ringtap("diff").stdout.partition("Function\n")[2].splitlines()
    assert [row.split()[-2:] for row in rows[:2]] == [["slower", "first"], ["faster", "third"]]


def test_the_threshold_is_a_gate(before, after):
    assert "first has grown" in ringtap("diff", before, after, "--threshold", 15, status=1).stderr
    ringtap("diff", "--threshold", 60, before, after)
    ringtap("diff", "--threshold", 0, before, before)


def test_an_empty_recording_does_not_pass_the_gate(before):
    empty = recorded("true", flags=("-c", "1000G"))
    assert "no samples" in ringtap("diff", "--threshold", 5, before, empty, status=2).stderr


def test_a_cut_recording_does_not_pass_the_gate(before, after):
    Path("cut").write_bytes(after.read_bytes()[: after.stat().st_size // 4])
    assert changes(before, "cut")["third"]["verdict"] == "faster"
    assert "cannot be judged" in ringtap("diff", "--threshold", 60, before, "cut", status=2).stderr


def test_a_missing_recording_is_not_answered_with_a_flag_that_diff_lacks(before):
    assert "name two recordings" in ringtap("diff", before, "none", status=2).stderr


def test_output_that_is_refused_is_trouble_even_beside_a_regression(before, after):
    gate = ("diff", "--threshold", 15, before, after)
    with open("/dev/full", "w") as full:
        assert "cannot write the output" in ringtap(*gate, stdout=full, status=2).stderr
    assert "missing/change.svg" in ringtap(*gate, "-o", "missing/change.svg", status=2).stderr


def test_different_events_are_not_compared(before):
    faults = recorded(workload("mix"), 1, 1, 1, flags=("-e", "page-faults", "-c", 1))
    assert "different things" in ringtap("diff", before, faults, status=2).stderr


def test_the_flame_graph_is_coloured_by_change(before, after):
    ringtap("diff", "-o", "change.svg", before, after)
    root = ElementTree.fromstring(Path("change.svg").read_text())
    data = json.loads(root.find("{*}metadata").text)
    looks = {name: (kind, colour) for name, _, kind, colour in data["functions"]}
    assert looks["first"][0].startswith("slower: +")
    assert looks["third"][0].startswith("faster: -")
    assert looks["second"][0].startswith("within noise")
    assert len({looks[name][1] for name in ("first", "second", "third")}) == 3


def test_names_stay_text(before):
    program = shutil.copy(workload("mix", "-s"), new_folder() / "\x1b[2J<script>")
    output = ringtap("diff", "-o", "change.svg", before, recorded(program, 50, 0, 0)).stdout
    assert "[unnamed in \\x1b[2J<script>]" in output
    assert len(ElementTree.parse("change.svg").findall(".//{*}script")) == 1
