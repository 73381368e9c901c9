"""Reads the user-space stacks of each profiler's recording."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from bench.runner import OUTPUT, run
from bench.stacks.entries import Mapping, Place, locate, read_binary

KERNEL = 0xFFFF << 48
MAPPING = re.compile(r"PERF_RECORD_MMAP2 .*\[(\w+)\((\w+)\) @ (\w+) .*\]: ..x. (.*)")
SAMPLE = re.compile(r"^ *(\d+) +([\d.]+): *\n((?:\t.*\n)*)", re.MULTILINE)


@dataclass(frozen=True)
class Sample:
    thread: int
    time: float
    stack: tuple[int, ...]  # Innermost first.


def read_script(folder: Path, tool: str | Path) -> tuple[list[Sample], list[Mapping]]:
    """Leaves out samples that have only kernel frames, such as those of a thread that exits."""
    flags = ["-F", "tid,time,ip", "--ns", "--no-inline", "--show-mmap-events", "-i", OUTPUT]
    text = run(folder, [tool, "script", "--max-stack", "1024", *flags]).read_text()
    mappings = [
        Mapping(int(start, 0), int(start, 0) + int(size, 0), int(offset, 0), path)
        for start, size, offset, path in MAPPING.findall(text)
    ]
    samples = []
    for thread, time, lines in SAMPLE.findall(text):
        frames = [int(word, 16) for word in lines.split()]
        stack = tuple(address for address in frames if address < KERNEL)
        if stack or not frames:
            samples.append(Sample(int(thread), float(time), stack))
    return samples, mappings[::-1]


def script_outermost(tool: str | Path, folder: Path) -> Iterator[Place | None]:
    samples, mappings = read_script(folder, tool)
    return (locate(mappings, sample.stack[-1]) if sample.stack else None for sample in samples)


def samply_outermost(folder: Path) -> Iterator[Place | None]:
    """samply's addresses count from a binary's first segment. Its samples of waits are left out."""
    profile = json.loads((folder / OUTPUT).read_text())
    for thread in profile["threads"]:
        stacks, frames, samples = thread["stackTable"], thread["frameTable"], thread["samples"]
        for stack, cpu_time in zip(samples["stack"], samples["threadCPUDelta"], strict=True):
            while stack is not None and stacks["prefix"][stack] is not None:
                stack = stacks["prefix"][stack]
            if stack is None or not cpu_time:
                continue
            frame = stacks["frame"][stack]
            if profile["meta"]["categories"][frames["category"][frame]]["name"] == "Kernel":
                continue
            resource = thread["funcTable"]["resource"][frames["func"][frame]]
            library = thread["resourceTable"]["lib"][resource] if resource >= 0 else None
            binary = None if library is None else read_binary(profile["libs"][library]["path"])
            yield (
                Place(binary, binary.segments[0][1] + frames["address"][frame]) if binary else None
            )
