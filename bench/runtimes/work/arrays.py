"""arrays.py ROUNDS: a numpy job, with long calls into C, brief ones, and calls back into Python."""

import sys

import numpy
from numpy.typing import NDArray

Table = NDArray[numpy.float64]


def standardise(table: Table) -> Table:
    scaled: Table = (table - table.mean(axis=0)) / table.std(axis=0)
    return scaled


def spread(row: Table) -> float:
    low, high = numpy.percentile(row, [25, 75])
    return float(high - low)


def analyse(rounds: int) -> None:
    random = numpy.random.default_rng(1)
    for _ in range(rounds):
        table = standardise(random.normal(size=(4000, 64)))
        numpy.linalg.eigh(numpy.cov(table, rowvar=False))
        numpy.fft.rfft(numpy.sort(table, axis=0), axis=0)
        numpy.histogram(table, bins=100)
        numpy.apply_along_axis(spread, 1, table[:200])


analyse(int(sys.argv[1]))
