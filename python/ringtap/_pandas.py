"""Columns as a DataFrame. Nothing else in the package imports numpy or pandas."""

from collections.abc import Mapping
from importlib import import_module
from typing import Any

from ._columns import Column, Labels


def dataframe(columns: Mapping[str, Column]) -> Any:
    pandas, numpy = import_module("pandas"), import_module("numpy")

    def series(column: Column) -> Any:
        if not isinstance(column, Labels):
            return numpy.asarray(column)
        # Two events may have one name, and two stacks the same frames. Categories must differ.
        numbers: dict[object, int] = {}
        merged = [numbers.setdefault(value, len(numbers)) for value in column.values]
        codes = numpy.asarray(column.codes)
        if len(numbers) < len(merged):
            codes = numpy.array(merged, dtype=codes.dtype)[codes]
        categories = pandas.Index(list(numbers), dtype=object, tupleize_cols=False)
        return pandas.Categorical.from_codes(codes, categories)

    return pandas.DataFrame({name: series(column) for name, column in columns.items()}, copy=False)
