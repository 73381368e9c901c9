"""Long-lived programs that do one piece of work whenever they are told to."""

import csv
import os
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bench import runner

TIME, MEDIAN, TAIL = "time", "p50", "p99"
# A function that keeps the optimiser busy. The compile's piece of work is a file of them.
FUNCTION = """
template <int N> struct M# { double v[N][N]; };
template <int N> M#<N> mul(const M#<N> &a, const M#<N> &b) {
    M#<N> c{};
    for (int i = 0; i < N; i++) for (int j = 0; j < N; j++) for (int k = 0; k < N; k++)
        c.v[i][j] += a.v[i][k] * b.v[k][j];
    return c;
}
double f#(M#<3> a, M#<4> b, int n) {
    while (n--) { a = mul(a, a); b = mul(b, b); if (a.v[0][0] > b.v[1][#%4]) break; }
    return a.v[1][1] + b.v[2][2];
}
"""

Piece = Callable[[], dict[str, float]]


@dataclass(frozen=True)
class Program:
    script: str  # For a shell in the copy's folder. It runs until its input ends.
    begin: Callable[[Path, int], Piece]  # Starts a piece in a folder, on a CPU; the result waits.


def told(folder: Path, _cpu: int) -> Piece:
    """The program answers each line with one."""
    start = time.perf_counter()
    with (folder / "in").open("w") as pipe:
        pipe.write("\n")

    def wait() -> dict[str, float]:
        with (folder / "out").open() as pipe:
            pipe.readline()
        return {TIME: time.perf_counter() - start}

    return wait


def compiling(folder: Path) -> Program:
    (folder / "piece.cpp").write_text("".join(FUNCTION.replace("#", str(i)) for i in range(6)))
    return Program("while read -r _; do g++ -O2 -S -o /dev/null ../piece.cpp; echo; done", told)


def hungry(folder: Path) -> Program:
    source = Path(__file__).with_name("work") / "hungry.c"
    runner.run(folder, ["gcc", "-O2", "-g", source, "-o", "hungry"])
    return Program("../hungry", told)


def requests(folder: Path, cpu: int) -> Piece:
    """The client shares the server's CPU, and is not profiled."""
    while not (folder / "socket").exists():
        time.sleep(0.01)
    command = f"taskset -c {cpu} redis-benchmark -s socket -n 16000 -r 10000 -t set --csv"
    client = subprocess.Popen(command.split(), cwd=folder, stdout=subprocess.PIPE, text=True)

    def wait() -> dict[str, float]:
        (row,) = csv.DictReader(client.communicate()[0].splitlines())
        latencies = {key: float(row[f"{key}_latency_ms"]) for key in (MEDIAN, TAIL)}
        return {TIME: 1 / float(row["rps"]), **latencies}

    return wait


def redis(folder: Path) -> Program:
    """redis-tools has no service. Its checker is the server, when called by that name."""
    os.symlink("/usr/bin/redis-check-rdb", folder / "redis-server")
    return Program("../redis-server --port 0 --unixsocket socket --save '' >log", requests)


PROGRAMS = {"compile": compiling, "hungry": hungry, "redis": redis}
