"""Runs ringtap's screen in tmux, with real keys."""

import contextlib
import os
import re
import shlex
import signal
import time
from pathlib import Path

import pytest
from harness import binary, run, start, tool, wait_until

ROW = re.compile(r"^ *([\d.]+)% +([\d.]+)%  .{20}  (.*?) *$", re.MULTILINE)


def table(text):
    """Self and total by function, in the order of the rows. Of namesakes, the first."""
    rows = {}
    for own, total, name in ROW.findall(text):
        rows.setdefault(name, (float(own), float(total)))
    return rows


def first(text):
    return next(iter(table(text)), None)


class Pane:
    def tmux(self, *words, **options):
        return run(tool("tmux"), "-u", "-S", "socket", "-f", "/dev/null", *words, **options).stdout

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def resize(self, columns, rows):
        self.tmux("resize-window", f"-x{columns}", f"-y{rows}")

    def selected(self):
        """The text under the cursor: what is reversed, between the tabs and the footer."""
        lines = self.tmux("capture-pane", "-p", "-e").splitlines()[3:-1]
        found = re.search(r"\x1b\[(?:0;)?7m(?:\x1b\[\d+m)*([^\x1b\n]*)", "\n".join(lines))
        return found[1].strip() if found else ""

    def until_on(self, pattern):
        self.until(lambda _: re.search(pattern, self.selected()))
        return self.selected()

    def read(self):
        return self.tmux("capture-pane", "-p")

    def until(self, condition):
        """The screen, once it holds that text or meets that condition."""

        def look():
            text = self.read()
            return (condition in text if isinstance(condition, str) else condition(text)) and text

        try:
            return wait_until(look, timeout=30)
        except AssertionError:
            pytest.fail(self.read())

    def settled(self, condition):
        """Likewise for a paused screen, once it stands still: a capture can catch it half drawn."""

        def look():
            text = self.until(condition)
            time.sleep(0.2)
            return self.read() == text and text

        return wait_until(look, timeout=30)

    def assert_left(self, status):
        text = self.until("finished")
        assert f"status {status}\n" in text
        assert "Sanitizer" not in text
        assert self.tmux("display", "-p", "#{alternate_on} #{cursor_flag}") == "0 1\n"
        assert Path("before").read_text() == Path("after").read_text()
        return text


def kill_ringtap():
    """If it is left to exit as its terminal goes away, LeakSanitizer can spin for ever."""
    with contextlib.suppress(OSError, ValueError):
        pid = int(Path("pid").read_text())
        if Path(f"/proc/{pid}/cwd").resolve() == Path.cwd():
            os.kill(pid, signal.SIGKILL)


@contextlib.contextmanager
def in_tmux(*arguments, before="", locale="C.UTF-8"):
    """`before` is shell text in front of the command."""
    command = shlex.join(map(str, (binary(), *arguments)))
    Path("script").write_text(
        f"trap : INT; stty -g >before; export LC_ALL={locale}; unset NO_COLOR\n"
        f"{before} sh -c {shlex.quote(f'echo $$ >pid; exec {command}')}\n"
        'echo "status $?"; stty -g >after; echo finished; read never\n'
    )
    pane = Pane()
    with start(tool("tmux"), "-S", "socket", "-f", "/dev/null", "-D") as server:
        wait_until(Path("socket").exists)
        try:
            pane.tmux("new-session", "-d", "-x80", "-y24", "sh", "script")
            yield pane
        finally:
            kill_ringtap()
            server.terminate()
            server.wait()
