"""Exports in their real readers: the Firefox Profiler's loader, and speedscope in a browser."""

import base64
import json
import tempfile
from collections import Counter
from pathlib import Path

import pytest
from browsing import Tab, errors_in, shared_browser
from harness import REPOSITORY, fetched_tool, new_folder, record, run, tool, wait_until, workload
from test_agreement import PAGE_FAULTS, random_script
from test_export import record_odd_names

pytestmark = pytest.mark.once

# speedscope lists only the rows in view. A bar's width is its share, with all its digits.
SPEEDSCOPE_ROW = """[it.cells[2]?.textContent,
    ...[...it.querySelectorAll("td > div > div")].map((bar) => parseFloat(bar.style.width))]"""
TWO_FILES = """int main(void) {
    for (volatile int i = 0; i < 30000000; i++) {}
#line 1 "included.h"
    for (volatile int i = 0; i < 30000000; i++) {}
}
"""


def package_file(path):
    found = REPOSITORY / "node_modules" / path
    return found if found.exists() else pytest.skip("run scripts/fetch-tools web")


def real(*arguments):
    return record(*arguments, output=new_folder() / "perf.data")


def recursion_and_inlining():
    script = f"{workload('inlined')} 50; {workload('deep')} 20 512 10"
    return real("--call-graph", "dwarf,4096", "--", "sh", "-c", script)


def lines_in_two_files():
    Path("two.c").write_text(TWO_FILES)
    run(tool("gcc"), "-g", "two.c", "-o", "two")
    return real("--", "./two")


RECORDINGS = {
    "two programs": recursion_and_inlining,
    "lines in two files": lines_in_two_files,
    "waits": lambda: real("--off-cpu", "--", workload("waits"), 2),
    "varying periods": lambda: random_script(1, PAGE_FAULTS, varies=True).save(),
    "odd names": record_odd_names,
}


@pytest.fixture(scope="module", params=RECORDINGS)
def recording(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(new_folder())
        return RECORDINGS[request.param]()


def report_shares(recording):
    """The self and the total of each function, in per cent, by its name and binary."""
    flags = ("--json", "--percent-limit", 0)
    (event,) = json.loads(recording.read("report", *flags).stdout)["events"]
    return {
        (row["symbol"], row["dso"]): [
            100 * row[part]["weight"] / event["weight"] for part in ("self", "total")
        ]
        for row in event["rows"]
    }


def profiler_shares(path):
    """The profiler drops weights when it merges threads, so each is asked for alone."""
    program = package_file("@firefox-devtools/profiler-cli/dist/profiler-cli.js")
    # The folder holds a socket, whose path must be short.
    with tempfile.TemporaryDirectory(dir="/tmp") as sessions:

        def ask(*words):
            command = (fetched_tool("nodejs-24/bin/node"), program, *words)
            return run(*command, env={"PROFILER_CLI_SESSION_DIR": sessions}).stdout

        own, total = Counter(), Counter()
        try:
            ask("load", path)
            for thread in json.loads(ask("thread", "list", "--json", "--limit", 0))["threads"]:
                flags = ("--json", "--limit", 0, "--thread", thread["threadHandle"])
                rows = json.loads(ask("thread", "functions", *flags))["functions"]
                keys = [(row["name"], row.get("library", row["name"])) for row in rows]
                assert len(set(keys)) == len(keys), "a function has several rows"
                for key, row in zip(keys, rows, strict=True):
                    own[key] += row["selfSamples"]
                    total[key] += row["totalSamples"]
        finally:
            ask("stop", "--all")
    return {key: [100 * part[key] / own.total() for part in (own, total)] for key in total}


def test_the_firefox_profiler_gives_the_shares_of_the_report(recording):
    recording.read("export", "-o", "profile.json.gz")
    found, expected = profiler_shares("profile.json.gz"), report_shares(recording)
    found.pop(("[cut]", "[cut]"), None)
    assert set(found) == set(expected)
    for key, shares in expected.items():
        assert found[key] == pytest.approx(shares, abs=0.01), key


def speedscope_rows(path):
    """Loads the file as speedscope's own command does. A row is a name, its total and its self."""
    loader = Path("loader.js").absolute()
    content = base64.b64encode(Path(path).read_bytes()).decode()
    loader.write_text(f'speedscope.loadFileFromBase64("{path}", "{content}")')
    page = package_file("speedscope/dist/release/index.html")
    tab = Tab(shared_browser(), page, address=f"#localProfilePath={loader}&view=sandwich")
    rows = wait_until(lambda: [row for row in tab.each("tr", SPEEDSCOPE_ROW) if len(row) == 3])
    assert errors_in(tab.browser) == []
    return rows


def test_speedscope_gives_the_shares_of_the_report(recording):
    recording.read("export", "-o", "stacks.folded")
    rows, report = speedscope_rows("stacks.folded"), report_shares(recording)
    names = Counter(name for name, _ in report)
    # Folded stacks have no binaries to tell namesakes apart by, and no ";" within a name.
    expected = {
        name.replace(";", ":"): shares for (name, _), shares in report.items() if names[name] == 1
    }
    found = {name.replace(";", ":"): [own, total] for name, total, own in rows}
    assert {name for name, (own, _) in expected.items() if own > 5} <= set(found)
    assert set(found) & set(expected)
    for name in set(found) & set(expected):
        assert found[name] == pytest.approx(expected[name], abs=0.1), name
