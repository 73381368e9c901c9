"""Runs benchmarks, interleaved beside the floor and the peers on PATH, and prints medians."""

import argparse
import os
import sys

from bench import (
    annotate,
    compiling,
    debug_info,
    deep,
    disturbance,
    drain,
    load,
    reading,
    runtimes,
    scale,
    soak,
    stacks,
    startup,
    storm,
    tracing,
)
from bench.disturbance.programs import PROGRAMS as DISTURBED_PROGRAMS
from bench.disturbance.run import measure as measure_disturbance
from bench.runner import BenchError, Benchmark, interleave
from bench.runtimes.programs import PROGRAMS as RUNTIMES_PROGRAMS
from bench.runtimes.run import measure as measure_runtimes
from bench.stacks.programs import PROGRAMS as STACKS_PROGRAMS
from bench.stacks.run import measure as measure_stacks
from bench.table import print_figures, print_targets

BENCHMARKS: dict[str, Benchmark] = {
    "compile": compiling,
    "storm": storm,
    "trace": tracing,
    "start-up": startup,
    "reading": reading,
    "debug-info": debug_info,
    "annotate": annotate,
    "deep": deep,
    "drain": drain,
    "scale": scale,
}
# These have programs, which NAME:PROGRAM chooses from.
SUITES = {
    "load": (load.__doc__, list(load.LOADS), load.measure),
    "soak": (soak.__doc__, ["hour"], soak.measure),
    "disturbance": (disturbance.__doc__, list(DISTURBED_PROGRAMS), measure_disturbance),
    "stacks": (stacks.__doc__, list(STACKS_PROGRAMS), measure_stacks),
    "runtimes": (runtimes.__doc__, list(RUNTIMES_PROGRAMS), measure_runtimes),
}
NAMES = [*BENCHMARKS, *SUITES]
NAMES += [f"{suite}:{each}" for suite, (_, programs, _) in SUITES.items() for each in programs]


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/bench", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(NAMES))
    parser.add_argument("--runs", type=int, default=3, help="runs of each contender (default 3)")
    parser.add_argument(
        "--no-peers", action="store_true", help="where there are programs, run no other profiler"
    )
    arguments = parser.parse_args()
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    for name in arguments.names:
        if name not in NAMES:
            parser.error(f"unknown benchmark {name}; choose from {', '.join(NAMES)}")

    print(f"Linux {os.uname().release}, {os.cpu_count()} CPUs, load {os.getloadavg()[0]:.2f}")
    names = arguments.names or [*BENCHMARKS, *(suite for suite in SUITES if suite != "soak")]
    try:
        for name in names:
            if benchmark := BENCHMARKS.get(name):
                print(f"\n{name}: {benchmark.__doc__} Median of {arguments.runs}.\n", flush=True)
                results = interleave(benchmark.contenders(), arguments.runs)
                print_figures(results)
                print()
                print_targets(benchmark.targets(results))
        for suite, (heading, programs, measure) in SUITES.items():
            if chosen := [each for each in programs if {suite, f"{suite}:{each}"} & set(names)]:
                print(f"\n{suite}: {heading}\n", flush=True)
                measure(chosen, arguments.runs, not arguments.no_peers)
    except BenchError as error:
        sys.exit(f"bench: {error}")


main()
