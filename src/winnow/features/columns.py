"""The kinds of column: how each is recognised in a table's first rows, and how its cells are then read."""

import contextlib
import itertools
import re
import warnings
from collections.abc import Sequence
from datetime import date
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from winnow.features import dates
from winnow.features.cells import NO_VALUE, categories, composed, numbers
from winnow.features.texts import Texts

_WITH_UNIT = re.compile(r"[-+−]?\d[\d.,]* ?([^\d\s.,][^\d.,]{0,7})")
# A column with more distinct numbers than this is a measurement, and no list of names.
_FEW = 20
# A cell with this many words is a sentence, and no name.
_SENTENCE = 6


class Column(NamedTuple):
    #: number, category, date, text or ignored.
    kind: str
    date_format: str = dates.ISO


NUMBER, CATEGORY, DATE, TEXT, IGNORED = map(Column, ("number", "category", "date", "text", "ignored"))


def judged_rows(width: int) -> int:
    """The number of first rows that a table's columns are judged on."""
    return min(max(500_000 // max(width, 1), 50), 1000)


def folded(name: str) -> str:
    """What two spellings of one column name have in common."""
    return composed(name).strip().casefold()


def present(cells: Sequence[str]) -> list[str]:
    return list(itertools.filterfalse(NO_VALUE.__contains__, map(str.strip, cells)))


def is_measurement(cells: Sequence[str]) -> bool:
    return len(set(cells)) > _FEW or any("." in cell or "," in cell for cell in cells)


def judge_text(name: str, cells: Sequence[str], decimal: str, date_format: str | None) -> Column:
    """A column of a file is what most of its cells are. So a stray word among numbers is an error, not a category."""
    if not numbers(cells, decimal)[1]:
        return NUMBER
    cells = present(cells)
    if format := dates.judge_format(name, cells, date_format):
        return Column("date", format)
    if any(2 * len(numbers(cells, mark)[1]) < len(cells) for mark in ".,"):
        return NUMBER
    units = [match[1] for match in map(_WITH_UNIT.fullmatch, cells) if match]
    return NUMBER if 2 * len(units) > len(cells) and len(set(units)) == 1 and is_measurement(cells) else CATEGORY


def judge_objects(values: Sequence[Any]) -> Column:
    """Python values have types of their own, so a string is a category unless it is a date in ISO form."""
    values = [value for value in values if str(value).strip() not in NO_VALUE]
    if 2 * sum(isinstance(value, Number | np.bool_) for value in values) >= len(values):
        return NUMBER
    return DATE if 2 * sum(map(is_date, values)) > len(values) else CATEGORY


def warn_of_prose(name: str, cells: Sequence[str]) -> None:
    """Sentences that are taken for categories teach next to nothing, since each is new."""
    cells = present(cells[: judged_rows(1)])
    sentences = {cell for cell in cells if cell.count(" ") >= _SENTENCE - 1}
    if len(sentences) > max(_FEW, len(cells) / 2):
        warnings.warn(
            f"Column {name!r} looks like free text, but each of its cells is read as one category. "
            f"To learn from its words, use --text {name!r} (in Python, text={name!r}).",
            stacklevel=1,
        )


def is_date(value: Any) -> bool:
    return bool(dates.ISO_DATE.fullmatch(value)) if isinstance(value, str) else isinstance(value, date | np.datetime64)


def convert(column: Column, cells: Any, decimal: str = ".") -> tuple[Any, list[int]]:
    """Cells, in an array, a list or `Texts`, as their kind has them, and the positions of those that do not fit.

    Numbers are float64, dates are datetime64, categories are `Texts`, and text is a list. A missing string is "".
    """
    if isinstance(cells, np.ndarray) and cells.dtype.kind in {"number": "biuf", "date": "M"}.get(column.kind, ""):
        return np.asarray(cells, np.float64 if column == NUMBER else "M8[us]"), []
    if column == CATEGORY:
        return (cells if isinstance(cells, Texts) else _as_texts(cells)).categories(), []
    if isinstance(cells, np.ndarray | Texts):
        cells = cells.tolist()
    if not {str}.issuperset(map(type, cells)):
        if column == NUMBER:
            with contextlib.suppress(TypeError, ValueError, OverflowError):
                return np.array(cells, np.float64).reshape(len(cells)), []
        cells = list(map(str, cells))  # None, NaN, NA and NaT all print as spellings of a missing value.
    if column == NUMBER:
        return numbers(cells, decimal)
    if column.kind == "date":
        return dates.moments(cells, column.date_format)
    return categories(cells), []


def _as_texts(cells: Any) -> Texts:
    cells = cells.tolist() if isinstance(cells, np.ndarray) else cells
    try:
        return Texts.of(cells)
    except TypeError:
        return Texts.of(list(map(str, cells)))


def complaint(name: str, column: Column, cell: Any, remedy: str = "") -> str:
    """Why a cell does not fit its column, and the ways out."""
    cell = str(cell)
    if column != NUMBER:
        what, option = f"a date in the format {column.date_format}", "--date-format"
    elif numbers([cell], ".")[1] != numbers([cell], ",")[1]:
        what, option, remedy = "a number with the decimal mark of the others", "--decimal", ""
    else:
        what, option = "a number", "--categorical"
    return f"{cell[:60]!r} in column {name!r} is not {what}. " + (remedy or f"Mend it, or use {option} or --ignore")
