"""The first screen of report and top shows a program's own functions."""

import functools
import json
import os
import re

import pytest
from harness import WORKLOADS, new_folder, record, ringtap, run, run_folder, tool, workload

HINT = "--all-frames"
OWN_LIST = "Your function"


def rust(*flags):
    program = new_folder() / "ledger"
    home = {"HOME": os.environ.get("HOME", "/")}  # rustup finds its compilers there.
    run(tool("rustc"), *flags, WORKLOADS / "ledger.rs", "-o", program, env=home)
    return program


PROGRAMS = {
    "g++": lambda: workload("ledger"),
    "rustc": lambda: rust("-O", "-g"),
    "unoptimised": lambda: workload("ledger", "-O0"),
}


@functools.cache
def recorded(name):
    return record("--", PROGRAMS[name](), 300, output=new_folder() / "perf.data")


def table(text):
    """Each function's own share, from a table of the program `ledger`."""
    rows = re.findall(r"(?m)^ *([\d.]+)%.*  ledger +(?:ledger::)?(.*?)(?: \(inlined\))?$", text)
    return {function: float(share) for share, function in rows}


def own_share(shares):
    return shares.get("checksum", 0) + shares.get("tally", 0)


@pytest.mark.parametrize("name", ["g++", "rustc"])
def test_inlined_library_code_counts_for_the_function_around_it(name):
    text = recorded(name).read("report").stdout
    assert HINT in text
    assert OWN_LIST not in text
    assert own_share(table(text)) > 80
    assert {"checksum", "tally"} == set(list(table(text))[:2])

    detailed = recorded(name).read("report", "--all-frames").stdout
    assert HINT not in detailed
    assert own_share(table(detailed)) < 50


def test_what_programs_read_has_every_frame():
    def functions(*flags):
        (event,) = json.loads(recording.read("report", "--json", *flags).stdout)["events"]
        assert sum(row["self"]["samples"] for row in event["rows"]) == event["samples"]
        return " ".join(row["symbol"] for row in event["rows"])

    recording = recorded("g++")
    assert "std::accumulate" in functions()
    assert "std::accumulate" not in functions("--own-frames")
    assert "std::accumulate" in functions("--own-frames", "--focus", "accumulate")
    for command in (("report", "-t", ","), ("report", "-g", "folded"), ("export",), ("script",)):
        assert "std::accumulate" in recording.read(*command).stdout


def test_own_functions_are_listed_where_called_libraries_lead():
    text = recorded("unoptimised").read("report").stdout
    listed = re.findall(r"([\d.]+)%  (\w+)", text.split(OWN_LIST)[1].split("\n\n")[0])
    assert own_share({function: float(share) for share, function in listed}) > 90
    assert own_share(table(text)) < 10


@pytest.mark.once
def test_the_root_of_go_is_found_wherever_it_lies():
    settings = {"GOCACHE": str(run_folder() / "go"), "GOPROXY": "off", "GOROOT_FINAL": "/elsewhere"}
    run(tool("go"), "build", "-o", "ledger", WORKLOADS / "ledger.go", env=settings)
    recording = record("--", "./ledger")
    assert "WriteByte" in recording.read("report", "--all-frames").stdout
    assert next(iter(table(recording.read("report").stdout))) == "main.spell"


def test_top_shows_own_functions():
    def top(*flags):
        return ringtap("top", "-d", 100, *flags, "--", workload("ledger"), 300).stdout

    text = top()
    assert HINT in text
    assert own_share(table(text)) > 80
    assert "std::accumulate" in top("--all-frames", "-E", 100)
    assert table(top("--no-inline"))["main"] > 80
