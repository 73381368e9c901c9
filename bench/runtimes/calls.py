"""The calls that a program really makes, and the stacks that contradict them."""

import json
import re
from collections import Counter
from dataclasses import dataclass, field
from itertools import combinations, pairwise
from pathlib import Path

from bench import runner
from bench.figures import Column, Figures, count, percent
from bench.runtimes.stacks import GAP, Frame, Function, Stack, Stacks

PYTHON = "/usr/bin/python3"
WORK = Path(__file__).parent / "work"
JUDGED = Column("judged", count)
IMPOSSIBLE = Column("impossible", percent)
Pair = tuple[Function, Function]  # A caller and its callee.


@dataclass(frozen=True)
class Calls:
    """All calls under the function `work`. Frames that `names` does not match are passed over."""

    work: Function
    names: re.Pattern[str]
    pairs: set[Pair]
    # py-spy gives co_name and the others co_qualname, which differ in numpy's wrappers.
    aliases: dict[Function, Function] = field(default_factory=dict)
    # The garbage collector calls these under any function.
    finalisers: set[Function] = field(default_factory=set)
    # A generator is on its first line while it is made, and no trace shows which function made it.
    generators: set[Frame] = field(default_factory=set)

    def false_pairs(self, stack: Stack) -> set[Pair] | None:
        """None for a stack that is not under `work`. No pair spans a gap."""
        frames = [each for each in stack if each == GAP or self.knows(each.function)]
        if frames and frames[-1] in self.generators:
            frames.pop()
        functions = [self.aliases.get(each.function, each.function) for each in frames]
        if self.work not in functions:
            return None
        return {
            pair
            for pair in pairwise(functions[functions.index(self.work) :])
            if pair not in self.pairs
            and GAP.function not in pair
            and pair[1] not in self.finalisers
        }

    def knows(self, function: Function) -> bool:
        return bool(self.names.fullmatch(f"{function.file}:{function.name}"))

    def judge(self, stacks: Stacks) -> tuple[Figures, Counter[Pair]]:
        judged = impossible = 0
        culprits: Counter[Pair] = Counter()
        for stack, samples in stacks.items():
            if (pairs := self.false_pairs(stack)) is not None:
                judged += samples
                impossible += samples if pairs else 0
                culprits.update(dict.fromkeys(pairs, samples))
        if not judged:
            raise runner.BenchError(f"no stack is under {self.work.name}")
        return {JUDGED: judged, IMPOSSIBLE: impossible / judged}, culprits


def traced(folder: Path, work: str, script: runner.Command) -> Calls:
    """From a run of a Python script under sys.setprofile()."""
    output = runner.run(folder, [PYTHON, WORK / "traced.py", work, *script])
    pairs, names, finalisers, generators = json.loads(output.read_text())
    return Calls(
        Function.of(str(script[0]), work),
        re.compile(r"(.*\.py|<.*>):.*"),
        {(Function.of(*caller), Function.of(*callee)) for caller, callee in pairs},
        {Function.of(function[0], name): Function.of(*function) for function, name in names},
        {Function.of(*function) for function in finalisers},
        {Frame(Function.of(*function), line) for function, line in generators},
    )


def known(file: str, work: str) -> Calls:
    """`work` calls a and b, a calls x, and b calls y. A frame that is left out is no fault."""
    paths = [(work, "a", "x"), (work, "b", "y")]
    return Calls(
        Function(file, work),
        re.compile(f"{re.escape(file)}:({work}|a|b|x|y)"),
        {
            pair
            for path in paths
            for pair in combinations((Function(file, name) for name in path), 2)
        },
    )
