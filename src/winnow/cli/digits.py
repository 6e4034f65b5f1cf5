"""Floats as the shortest digits that read back exactly."""

import functools
from collections.abc import Iterable
from typing import Any

import numpy as np

from winnow._jit import Array

# DuckDB writes the same digits as Python, and faster, but only this many floats repay starting it, or a query.
_WORTH_STARTING, _WORTH_A_QUERY = 500_000, 1000


class Digits:
    def __init__(self) -> None:
        self._written = 0

    def rows(self, values: Array) -> Iterable[str]:
        """Each row of a (rows, columns) array, with commas between its numbers."""
        columns = np.ascontiguousarray(values.T, float)
        self._written += values.size
        if self._written < _WORTH_STARTING or len(values) < _WORTH_A_QUERY or np.isnan(columns).any():
            return map(",".join, zip(*(map(repr, column) for column in columns.tolist()), strict=True))
        named = {f"c{j}": column for j, column in enumerate(columns)}
        self._database.register("floats", named)
        query = f"SELECT string_agg(concat_ws(',', {', '.join(named)}), ' ') FROM floats"
        try:
            return self._database.execute(query).fetchall()[0][0].split(" ")
        except RuntimeError as error:
            if str(error) == "Query interrupted":  # What DuckDB makes of Ctrl-C.
                raise KeyboardInterrupt from None
            raise

    @functools.cached_property
    def _database(self) -> Any:
        import duckdb

        return duckdb.connect(config={"threads": 1})  # One thread keeps the rows in order.
