"""Data frames and arrays as columns of cells."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from winnow._jit import Array
from winnow.errors import DataError
from winnow.features.columns import CATEGORY, DATE, NUMBER, Column, judge_objects, judged_rows


class Frame(NamedTuple):
    #: The columns' own names, whatever their type, or None for an array.
    names: list[Any] | None
    shape: tuple[int, ...]
    #: The cells of the column at a position, as a typed array or a list.
    cells: Callable[[int], Any]
    judge: Callable[[int], Column]
    #: All the cells, if they are plain numbers.
    matrix: Array | None = None


def is_frame(X: Any) -> bool:
    return hasattr(X, "collect") or hasattr(X, "columns")


def from_array(X: Array, names: list[Any] | None = None) -> Frame:
    if X.dtype.kind in "biuf":
        return Frame(names, X.shape, lambda position: X[:, position], lambda _: NUMBER, X)
    first = X[: judged_rows(X.shape[1])]
    return Frame(
        names, X.shape, lambda position: X[:, position], lambda position: judge_objects(list(first[:, position]))
    )


def from_frame(X: Any) -> Frame:
    """A frame of pandas, Polars, PyArrow or any other library that narwhals knows."""
    types = set(X.dtypes) if hasattr(X, "iloc") else {None}
    if all(isinstance(dtype, np.dtype) and dtype.kind in "iuf" for dtype in types):
        return from_array(np.asarray(X), list(X.columns))
    import narwhals as nw

    try:
        frame = nw.from_native(X, eager_only=True)
    except nw.exceptions.DuplicateError as error:
        raise DataError(str(error)) from None
    names, dtypes = frame.columns, list(frame.schema.values())

    def cells(position: int) -> Any:
        series, dtype = frame.get_column(names[position]), dtypes[position]
        if dtype == nw.Datetime:
            if dtype.time_zone:  # type: ignore[attr-defined]
                series = series.dt.convert_time_zone("UTC").dt.replace_time_zone(None)
            return series.to_numpy()
        if dtype == nw.Duration:
            return series.to_numpy() / np.timedelta64(1, "s")
        return series.to_numpy() if dtype.is_numeric() or dtype in (nw.Boolean, nw.Date) else series.to_list()

    def judge(position: int) -> Column:
        dtype = dtypes[position]
        if dtype.is_numeric() or dtype in (nw.Boolean, nw.Duration):
            return NUMBER
        if dtype in (nw.Datetime, nw.Date):
            return DATE
        if dtype in (nw.Categorical, nw.Enum):
            return CATEGORY
        if dtype.is_nested() or dtype == nw.Binary:
            raise DataError(f"Column {names[position]!r} holds {dtype}. Flatten it, or leave it out with --ignore.")
        first = frame.get_column(names[position]).head(judged_rows(len(names))).to_list()
        if any(isinstance(value, complex) for value in first):
            raise DataError(f"Complex data not supported in a data frame, as in column {names[position]!r}.")
        column = judge_objects(first)
        return CATEGORY if column == NUMBER and dtype == nw.String and not _has_numbers(first) else column

    return Frame(names, frame.shape, cells, judge)


def _has_numbers(values: list[Any]) -> bool:
    """Narwhals takes a column of objects for strings when its first few values are."""
    return any(isinstance(value, int | float) and value == value for value in values)
