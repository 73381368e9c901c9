"""Compares ringtap's stacks with the true ones of the same moments.

A thread that gdb stops leaves its CPU, and ringtap samples that switch with the same registers.
"""

import json
from collections import Counter, defaultdict
from itertools import zip_longest
from pathlib import Path
from typing import TextIO

from bench import runner
from bench.figures import Column, Figures, count
from bench.stacks.entries import ANY_CALLER, Mapping, function, locate
from bench.stacks.programs import Program, running
from bench.stacks.samples import Sample, read_script

AGREE = Column("agree", count)
CUT = Column("cut", count)
UNFINISHED = Column("agree as far as known", count)
WRONG = Column("wrong", count)
UNSAMPLED = Column("no sample", count)

Stack = tuple[int, ...]


def aligned(ours: Stack, true: Stack) -> Stack:
    """ringtap gives a caller as the last byte of its call, and gdb as the next byte."""
    return ours[:1] + tuple(caller + (caller + 1 in true[1:]) for caller in ours[1:])


def judge(ours: Stack, true: Stack, whole: bool) -> Column:
    if not ours or ours[0] != true[0]:
        return UNSAMPLED
    if whole and len(ours) > len(true):
        return WRONG
    if any(frame not in (our, ANY_CALLER) for our, frame in zip(ours, true, strict=False)):
        return WRONG
    if len(ours) < len(true):
        return CUT
    return AGREE if whole else UNFINISHED


def describe(mappings: list[Mapping], address: int | None) -> str:
    """Names the byte before the address, since a call may be the last thing in its function."""
    if address is None:
        return ""
    if address == ANY_CALLER:
        return "any"
    if place := locate(mappings, address):
        name = function(locate(mappings, address - 1))
        return f"{Path(place.binary.path).name} {place.address:#x} {name}"
    return f"{address:#x}"


def compare(program: Program, stops: int, folder: Path, log: TextIO) -> Figures:
    """Counts each distinct stack once, so that idle threads weigh little."""
    flags = ["-e", "context-switches", "-c", "1", "-g", "-m", "32M"]
    with running(folder, runner.ringtap_record(*flags), program) as workers:
        call = f"import bench.stacks.in_gdb as g; g.main({workers}, {stops}, 'truth')"
        gdb = ["gdb", "-nx", "-batch", "-iex", "set debuginfod enabled off", "-ex"]
        runner.run(folder, ["env", f"PYTHONPATH={runner.ROOT}", *gdb, f"python {call}"])

    samples, mappings = read_script(folder, runner.RINGTAP)
    by_thread: dict[int, list[Sample]] = defaultdict(list)
    for sample in samples:
        by_thread[sample.thread].append(sample)
    pairs = set()
    for truth in map(json.loads, (folder / "truth").read_text().splitlines()):
        before = (each for each in by_thread[truth["thread"]][::-1] if each.time < truth["time"])
        true = tuple(truth["stack"])
        pairs.add((aligned(next((each.stack for each in before), ()), true), true, truth["whole"]))

    verdicts: Counter[Column] = Counter()
    for ours, true, whole in sorted(pairs):
        verdict = judge(ours, true, whole)
        verdicts[verdict] += 1
        if verdict is not AGREE:
            print(f"\n{verdict.title}: ringtap | truth{'' if whole else ', unfinished'}", file=log)
            for pair in zip_longest(ours, true):
                left, right = (describe(mappings, address) for address in pair)
                print(f"  {left:60} {'=' if pair[0] == pair[1] else '|'} {right}", file=log)
    return {column: verdicts[column] for column in (AGREE, CUT, UNFINISHED, WRONG, UNSAMPLED)}
