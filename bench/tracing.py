"""One thread makes small system calls as fast as it can, and each tracer sums them up."""

import json
from functools import partial
from pathlib import Path

from bench import runner
from bench.figures import (
    CPU,
    LOST,
    WORKLOAD,
    Figures,
    Results,
    Target,
    against_best,
    count,
    fraction,
)
from bench.storm import need_tracepoints

CALLS = 1_000_000
STRACE = "strace -f -c"


def storm(folder: Path) -> runner.Command:
    source = runner.WORKLOADS / "storm.c"
    runner.run(folder, ["gcc", "-O2", "-g", "-pthread", source, "-o", "storm"])
    return [folder / "storm", "1", str(CALLS)]


def bare(folder: Path) -> Figures:
    return {WORKLOAD: runner.measure(folder, storm(folder)).wall}


def traced(tracer: list[str], folder: Path) -> Figures:
    """perf trace does not wait for its workload, whose time would so be missing from the tree's."""
    workload: runner.Command = [runner.MEASURE, "plain", "inner", *storm(folder)]
    outer = runner.measure(folder, [*tracer, "-o", runner.OUTPUT, "--", *workload], "orphans")
    inner = runner.Usage.read(folder / "inner")
    return {WORKLOAD: inner.wall, CPU: outer.cpu - inner.cpu}


def ringtap(folder: Path) -> Figures:
    figures = traced([str(runner.RINGTAP), "trace", "-s", "--json"], folder)
    calls = json.loads((folder / runner.OUTPUT).read_text())["calls"]
    return figures | {LOST: CALLS - sum(row["whole"] for row in calls if row["name"] == "getppid")}


def contenders() -> dict[str, runner.Contender]:
    need_tracepoints()
    peers = [f"{perf} trace -s" for perf in runner.installed(*runner.PERFS)]
    peers += [STRACE] * len(runner.installed("strace"))
    return {"bare": bare, "ringtap": ringtap} | {
        words: partial(traced, words.split()) for words in peers
    }


def targets(results: Results) -> list[Target]:
    ours, alone = results["ringtap"], results["bare"][WORKLOAD]
    added = (
        (ours[WORKLOAD] - alone) / (results[STRACE][WORKLOAD] - alone)
        if STRACE in results
        else None
    )
    cpu = against_best(ours[CPU], results, CPU, [f"{perf} trace -s" for perf in runner.PERFS])
    return [
        Target("time added to the workload, against strace", added, fraction, None, 1 / 20, 1 / 50),
        Target("tracer CPU, against perf trace -s", cpu, fraction, None, 1 / 3, 1 / 5),
        Target("calls lost, in the worst run", ours[LOST], count, 0, 0, 0),
    ]
