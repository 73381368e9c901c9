"""`ringtap report --tui` in tmux, against the figures of `report --json`."""

import json
import os
import re
import signal
from pathlib import Path

import pytest
from harness import need_x86, new_folder, record, ringtap, workload
from panes import first, in_tmux, table
from terminal import shown


@pytest.fixture(scope="module")
def deep():
    path = new_folder() / "deep.data"
    record("-e", "cpu-clock:u", "--", workload("deep"), 20, 64, 60, output=path)
    return path


def event_of(path, *flags):
    return json.loads(ringtap("report", "-i", path, "--json", *flags).stdout)["events"][0]


def shares(path, *flags):
    """Self and total by function, as the screen rounds them."""
    event = event_of(path, "--own-frames", *flags)
    return {
        row["symbol"]: pytest.approx(
            tuple(100 * row[cost]["weight"] / event["weight"] for cost in ("self", "total")),
            abs=0.006,
        )
        for row in event["rows"]
    }


def has(expected, *names):
    return lambda text: all(expected[name] == table(text).get(name) for name in names)


def total_of(path, name):
    event = event_of(path)
    (row,) = (row for row in event["rows"] if row["symbol"] == name)
    return 100 * row["total"]["weight"] / event["weight"]


def share_in(line):
    return pytest.approx(float(re.search(r"([\d.]+)%", line)[1]), abs=0.006)


def test_the_table_its_calls_and_focus(deep):
    expected = shares(deep)
    with in_tmux("report", "--tui", "-i", deep) as pane:
        pane.until(has(expected, "descend", "heavy", "light", "main"))
        pane.press("/", "HEAV", "Enter", "Enter")
        pane.until(lambda text: expected["heavy"] == table(text).get("from descend"))
        pane.press("Up", "Enter")
        pane.until(lambda text: expected["light"] == table(text).get("  calls light"))
        pane.press("Left", "Left", "f")
        text = pane.until(has(shares(deep, "--focus", "heavy"), "heavy", "descend", "main"))
        assert "light" not in table(text)
        assert share_in(re.search(r"Focus on .*: through heavy\n", text)[0]) == total_of(
            deep, "heavy"
        )
        pane.press("Escape")
        pane.until(has(expected, "light"))
        pane.press("d")
        pane.until(": in deep")
        pane.until(has(shares(deep, "--dsos", "deep"), "heavy", "light"))
        pane.press("i")
        pane.until("Written by")
        pane.press("x", "q")
        pane.assert_left(0)


def test_the_tree_opens_closes_and_reverses(deep):
    with in_tmux("report", "--tui", "-i", deep, "-g") as pane:
        pane.until(lambda text: "descend (up to 20 deep)" in text and "├ heavy" in text)
        pane.press("C")
        pane.until(lambda text: "+ deep (thread)" in text and "main" not in text)
        pane.press("/", "light", "Enter")
        assert share_in(pane.until_on("light$")) == total_of(deep, "light")
        pane.press("Escape", "Left", "Left")
        pane.until_on(r"\+ .*descend")
        pane.until(lambda text: "light" not in text)
        pane.press("Right", "Right")
        pane.until_on("heavy$")
        pane.press("1")
        pane.until_on(r"deep +heavy$")
        pane.press("2", "r")
        pane.until(lambda text: re.search(r"callees first(?s:.*)heavy\n.*descend.*\n.*main", text))
        pane.press("q")
        pane.assert_left(0)


def test_the_flame_graph_is_to_scale_at_any_size(deep):
    def heavy_has_its_width(columns):
        def holds(text):
            box = re.search(r"\|heavy *(?=\|)", text)
            return box and abs(len(box[0]) - total_of(deep, "heavy") * columns / 100) <= 1

        return holds

    with in_tmux("report", "--tui", "-i", deep) as pane:
        pane.until("Function")
        pane.press("3", "/", "heavy", "Enter")
        pane.until_on(r"^\|heavy$")
        text = pane.until(heavy_has_its_width(80))
        assert share_in(re.search(r"[\d.]+% of all match", text)[0]) == total_of(deep, "heavy")
        for page in "1243":
            pane.resize(1, 1)
            pane.press(page, "Down", "Up")
            pane.resize(20, 7)
        pane.resize(150, 50)
        pane.until(lambda text: "q quit" in text.splitlines()[49])
        pane.press("Home", "n")
        pane.until(heavy_has_its_width(150))
        pane.press("Right", "Enter")
        pane.until(lambda text: "zoomed to" in text and text.splitlines()[4] == "|light")
        pane.press("Escape")
        pane.until(heavy_has_its_width(150))
        pane.press("q")
        pane.assert_left(0)


def test_threads_and_views():
    path = record("--off-cpu", "--", workload("waits"), 4).path
    holder = next(
        row for row in event_of(path, "-s", "tid,comm")["rows"] if row["comm"] == "holder"
    )
    with in_tmux("report", "--tui", "--view", "cpu", "-i", path) as pane:
        pane.until(has(shares(path, "--view", "cpu"), "work"))
        pane.press("Tab")
        pane.until(has(shares(path, "--view", "waiting"), "doze"))
        pane.press("Tab")
        pane.until(has(shares(path), "doze", "main"))
        pane.press("t", "/", "holder", "Enter")
        line = pane.until_on(f" {holder['tid']}  holder$")
        assert share_in(line) == 100 * holder["self"]["weight"] / event_of(path)["weight"]
        pane.press("Enter")
        text = pane.until(has(shares(path, "--comms", "holder"), "hold"))
        assert "main" not in table(text)
        pane.press("q")
        pane.assert_left(0)


@pytest.mark.parametrize(("locale", "arrow"), [("C.UTF-8", "┌→"), ("C", "+>")])
def test_from_a_function_to_its_hot_instruction(deep, locale, arrow):
    listing = ringtap("annotate", "-i", deep, "--no-source", "-q", "heavy").stdout
    costs = re.findall(r"^ +([\d.]+)% .*? ([0-9a-f]{4,})  ", listing, re.MULTILINE)
    hottest = max(float(share) for share, _ in costs)
    with in_tmux("report", "--tui", "-i", deep, locale=locale) as pane:
        pane.until("Function")
        pane.press("/", "descend", "Enter", "a", "/", "heavy", "Enter")
        pane.until_on(r"deep\.c:\d+  heavy\(\);")
        pane.press("n")
        pane.until_on(r"(callq|bl) +heavy")
        pane.press("Enter")
        pane.until(lambda text: "burn(1800000);" in text and arrow in text)
        assert share_in(pane.until_on("%")) == hottest
        start = pane.selected()
        pane.press("End", "H", *["Tab"] * len(costs), "BTab", "Tab", "s")
        pane.until(lambda text: "burn(" not in text and pane.selected() == start)
        pane.press("s")
        pane.until_on(r"(100|9\d)\.\d\d% .*burn\(1800000\);")
        pane.press("Escape")
        pane.until(lambda text: "descend(depth - 1" in text)
        pane.press("Escape")
        pane.until(lambda text: "Filter: descend" in text and first(text) == "descend")
        pane.press("q")
        pane.assert_left(0)


def test_a_jump_is_followed_in_either_syntax(deep):
    need_x86()
    with in_tmux("report", "--tui", "-i", deep) as pane:
        pane.until("Function")
        pane.press("/", "heavy", "Enter", "a", "M", "/", "jne", "Enter")
        target = pane.until_on("jne").split()[-1]
        pane.press("Enter")
        pane.until_on(rf" {target}  \w+ +r\w+, ")
        pane.press("M")
        pane.until_on(rf" {target}  \w+ .*, %r")
        pane.press("Escape")
        pane.until_on("jne")
        pane.press("q")
        pane.assert_left(0)


@pytest.mark.parametrize(("way", "status"), [("q", 0), ("C-c", 130), (signal.SIGTERM, 143)])
def test_a_recording_from_a_pipe_leaves_the_keyboard(deep, way, status):
    with in_tmux("report", "--tui", "-n", before=f"cat {deep} |") as pane:
        samples = event_of(deep)["rows"][0]["self"]["samples"]
        pane.until_on(rf"% +{samples:,} ")
        if isinstance(way, str):
            pane.press(way)
        else:
            os.kill(int(Path("pid").read_text()), way)
        pane.assert_left(status)


def test_what_the_screen_cannot_do_is_refused(deep):
    assert "not a terminal" in ringtap("report", "--tui", "-i", deep, status=2).stderr
    for flags in (("-s", "comm"), ("-t", ","), ("-F", "sym"), ("--hierarchy",), ("-g", "folded")):
        assert flags[0] in ringtap("report", "--tui", *flags, status=2).stderr
    assert "Call tree" in shown("report", "-i", deep)
