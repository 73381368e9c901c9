"""`ringtap top`: plain tables, and the screen in tmux with real keys."""

import contextlib
import os
import re
import signal
from pathlib import Path

import pytest
from harness import binary, finish, hear, paranoia, ringtap, run, start, tool, wait_until, workload
from panes import ROW, first, in_tmux, table

LATE = r"late \x1b[2J\xff<b>"


@contextlib.contextmanager
def top_in_tmux(*flags):
    with in_tmux("top", "-d50ms", "-F999", *flags, workload("phases")) as pane:
        try:
            yield pane
        finally:
            Path("late").touch()
            Path("end").touch()


def test_the_time_of_processes_too_brief_to_be_sampled_is_told():
    result = ringtap("top", "--stdio", "-F", 9, "--", workload("churn"), "commands", 300)
    assert "of the CPU time has no samples" in result.stdout


def test_a_tour_of_the_screen():
    with top_in_tmux() as pane:
        pane.until(lambda text: first(text) == "early" and table(text)["early"][0] > 80)
        pane.press("p")
        paused = pane.settled("[paused]")
        assert re.search(r"samples .*\d lost", paused)
        assert "chatter" not in paused
        assert table(paused)["early"][1] <= table(paused)["outer"][1] <= 100

        pane.press("s")
        totals = [float(total) for _, total, _ in ROW.findall(pane.settled("*Total"))]
        assert totals == sorted(totals, reverse=True)
        pane.press("s", "/", "OUTEx", "BSpace", "R", "Enter")
        assert list(table(pane.settled("Filter: OUTER  "))) == ["outer"]
        pane.press("Enter")
        calls = table(pane.settled("Callers and callees"))
        assert list(calls)[:3] == ["from main", "outer", "  calls early"]
        assert calls["  calls early"] == table(paused)["early"]
        pane.press("Down", "Enter")
        pane.until(lambda text: first(text) == "from outer")
        pane.press("Left", "Left", "Escape", "Home")
        pane.until(lambda text: text == paused)

        pane.press("?")
        pane.until("Sort by self or by total")
        pane.press("x")
        pane.resize(3, 2)
        pane.resize(120, 40)
        pane.until(lambda text: "q quit" in text.splitlines()[39])

        Path("late").touch()
        pane.press("p")
        pane.until(lambda text: first(text) == LATE and "early" not in table(text))
        Path("end").touch()
        pane.until("[ended]")
        pane.press("q")
        assert "chatter" in pane.assert_left(7)


def test_every_page_follows_the_program():
    with top_in_tmux("-d200ms") as pane:
        pane.until(lambda text: first(text) == "early")
        pane.press("/", "early", "Enter", "a")
        pane.until_on(r"% .* [0-9a-f]{4,}  \w+ ")
        pane.press("s", "s")
        pane.until_on(r"% .*burn\(5\);")
        pane.press("Escape", "Escape", "Home", "3", "/", "outer", "Enter", "Enter")
        pane.until(lambda text: "zoomed to" in text and "\n|early" in text)
        pane.press("4")
        pane.until("Nothing matches the filter")
        pane.press("Escape", "Enter")
        pane.until(lambda text: "thread phases" in text and first(text) == "early")

        Path("late").touch()
        pane.press("2")
        pane.until(lambda text: "Call tree" in text and LATE in text and "early" not in text)
        pane.press("3")
        pane.until(lambda text: f"|{LATE}" in text and "early" not in text)
        pane.press("p", "z")
        pane.until("Waiting for samples")
        pane.press("q")
        pane.assert_left(0)


def test_waiting_has_a_view_of_its_own():
    with in_tmux("top", "-d100ms", "--off-cpu", workload("waits"), 100000) as pane:
        pane.until(lambda text: text.startswith("wall-clock") and "doze" in table(text))
        pane.press("Tab")
        pane.until(lambda text: "*Self" in text and first(text) == "work")
        pane.press("Tab")
        pane.until(lambda text: text.startswith("off-cpu") and "doze" in table(text))
        pane.press("q")
        pane.assert_left(0)


@pytest.mark.parametrize(
    ("way", "status"),
    [("q", 0), ("C-c", 130), (signal.SIGTERM, 143), (signal.SIGUSR1, 138)],
)
def test_every_way_out_restores_the_terminal(way, status):
    with top_in_tmux() as pane:
        pane.until("early")
        if isinstance(way, str):
            pane.press(way)
        else:
            os.kill(int(Path("pid").read_text()), way)
        pane.assert_left(status)


def test_plain_tables_have_the_known_shares():
    flags = ("-d1h", "-E1000", "-stotal")
    rows = table(ringtap("top", *flags, workload("deep"), 20, 64, 30, user=True).stdout)
    assert 90 < rows["descend"][1] <= rows["main"][1] <= 100
    assert rows["heavy"][0] > rows["light"][0] > 0
    assert sum(own for own, _ in rows.values()) == pytest.approx(100, abs=1)


def test_iterations_end_the_command():
    text = ringtap("top", "-d20ms", "--iterations=3", "-E1", "sleep", 1000).stdout
    assert text.count("Function\n") == 3
    assert len(ROW.findall(text)) <= 3


def test_a_process_is_watched_until_it_ends():
    Path("late").touch()
    with (
        start(workload("phases")) as target,
        start(binary(), "top", "-d20ms", "-z", "--match=late", "-p", target.pid) as top,
    ):
        wait_until(lambda: top.stdout.readline().endswith(f"  {LATE}\n"))
        Path("end").touch()
        assert "main" not in finish(top).stdout


def test_losses_are_shown():
    script = f"echo; read go; {workload('spin')} 300; echo; read go"
    with start(binary(), "top", "-d1h", "-Fmax", "sh", "-c", script, stdin=-1) as top:
        hear(top)
        top.send_signal(signal.SIGSTOP)
        top.stdin.write("\n")
        top.stdin.flush()
        hear(top)
        top.send_signal(signal.SIGCONT)
        assert "of the samples were lost" in finish(top, feed="\n").stdout


def test_an_ordinary_user_is_refused_the_machine():
    if paranoia() < 1:
        pytest.skip("every user may sample this machine")
    result = ringtap("top", user=True, status=125)
    assert not result.stdout
    assert "perf_event_paranoid" in result.stderr


def test_other_commands_do_not_load_curses():
    assert "curses" not in run(tool("readelf"), "-d", binary()).stdout
