"""Draining a kernel ring of 10,000 40-byte records, and reading one field of each."""

import os
from functools import partial
from pathlib import Path

from bench import runner
from bench.figures import Column, Figures, Results, Target, against_best, fraction

DRAIN = runner.ROOT / "build/bench/drain"
RECORD = Column("per record", lambda nanoseconds: f"{nanoseconds:.1f} ns")
BATCH = "ringtap, batch API"
COMPATIBLE = "ringtap, libperf's API"


def timed(command: runner.Command, folder: Path) -> Figures:
    return {RECORD: float(runner.run(folder, command).read_text())}


def contenders() -> dict[str, runner.Contender]:
    found: dict[str, runner.Contender] = {
        BATCH: partial(timed, [DRAIN, "batch"]),
        COMPATIBLE: partial(timed, [DRAIN, "libperf"]),
    }
    libperf = Path(os.environ.get("RINGTAP_PEERS", ""), "libperf/lib/libperf.so").absolute()
    if libperf.exists():
        # The two libraries have the same symbols, so the very same program measures both.
        found["libperf"] = partial(timed, ["env", f"LD_PRELOAD={libperf}", DRAIN, "libperf"])
    return found


def targets(results: Results) -> list[Target]:
    def ratio(name: str) -> float | None:
        return against_best(results[name][RECORD], results, RECORD, ["libperf"])

    return [
        Target("batch API, against libperf", ratio(BATCH), fraction, 1 / 5, 1 / 10, 1 / 15),
        Target("libperf's API, against libperf", ratio(COMPATIBLE), fraction, None, 1, 1),
    ]
