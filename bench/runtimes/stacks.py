"""Reads each profiler's output as stacks of the program's own language."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from bench import runner


class Function(NamedTuple):
    """What all the profilers tell: py-spy gives no class, and ringtap's script no folder."""

    file: str
    name: str

    @staticmethod
    def of(path: str, name: str) -> "Function":
        return Function(path.rpartition("/")[2], name.rpartition(".")[2])


class Frame(NamedTuple):
    function: Function
    line: int = 0


Stack = tuple[Frame, ...]  # Outermost first.
Stacks = Counter[Stack]
FLIGHT_FILE = "recording.jfr"
GAP = Frame(Function("", "[unread frames]"))


def frame(path: str, name: str, line: str | int = 0) -> Frame:
    return Frame(Function.of(path, name), int(line))


def of_ringtap(folder: Path) -> Stacks:
    command: runner.Command = [runner.RINGTAP, "script", "-F", "tid,ip,sym,dso,srcline"]
    text = runner.run(folder, [*command, "-i", runner.OUTPUT]).read_text(errors="replace")
    managed = re.compile(
        r"^\t *\w+ (.+?) \((?:\[(?:python|java|javascript)\]|inlined)\)$(?:\n  (.+):(\d+))?", re.M
    )
    stacks: Stacks = Counter()
    for sample in text.strip().split("\n\n"):
        frames = [
            GAP if name == GAP.function.name else frame(file, name, line or 0)
            for name, file, line in managed.findall(sample)
        ]
        stacks[tuple(reversed(frames))] += 1
    return stacks


def of_py_spy(folder: Path) -> Stacks:
    stacks: Stacks = Counter()
    text = (folder / runner.OUTPUT).read_text(errors="replace")
    # A name that was read as it changed can hold a newline.
    for stack, samples in re.findall(r"(?s)(.*?) (\d+)\n", text):
        found = (re.fullmatch(r"(.+?) \((.+?)(?::(\d+))?\)", each) for each in stack.split(";"))
        frames = (frame(each[2], each[1], each[3] or 0) for each in found if each)
        stacks[tuple(frames)] += int(samples)
    return stacks


def of_austin(folder: Path) -> Stacks:
    """A row is one sample. What Austin itself marks as invalid is a gap."""
    stacks: Stacks = Counter()
    for row in (folder / runner.OUTPUT).read_text(errors="replace").splitlines():
        if row.startswith("P"):
            words = row.rpartition(" ")[0].split(";")[2:]
            found = (re.fullmatch(r"(.+):(.+):(-?\d+)", word) for word in words)
            stacks[tuple(frame(*each.groups()) if each else GAP for each in found)] += 1
    return stacks


def of_flight_recorder(folder: Path) -> Stacks:
    flags = ["--events", "jdk.ExecutionSample", "--stack-depth", "64"]
    text = runner.run(folder, ["jfr", "print", *flags, FLIGHT_FILE]).read_text()
    method = re.compile(r"^ +(\S*?(\w+)(?:\$\S*)?\.[^.\s]+)\(.*line:", re.M)
    return Counter(
        tuple(frame(f"{outer}.java", name) for name, outer in reversed(method.findall(sample)))
        for sample in text.split("jdk.ExecutionSample {")[1:]
    )


def of_node(folder: Path) -> Stacks:
    """The profile is a tree, which lists a node before its children."""
    profile = json.loads((folder / runner.OUTPUT).read_text(errors="replace"))
    paths: dict[int, Stack] = {}
    for node in profile["nodes"]:
        call = node["callFrame"]
        path = (*paths.get(node["id"], ()), frame(call["url"], call["functionName"]))
        paths |= dict.fromkeys([node["id"], *node.get("children", [])], path)
    return Counter(paths[node] for node in profile["samples"])
