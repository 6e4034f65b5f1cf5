"""What the text in a cell says: nothing, a number, a category or some words. Whole columns go without a Python loop."""

import contextlib
import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from winnow._jit import Array

#: A missing value in any column.
MISSING = frozenset(["", "?", "NA", "N/A", "n/a", "NaN", "nan", "NaT", "NULL", "null", "None", "#N/A", "<NA>", "\\N"])
#: Further spellings, which might be real categories but cannot be numbers or dates.
NO_VALUE = MISSING | {
    *("na", "n.a.", "N.A.", "Null", "none", "NONE", "nil", "missing", "Missing", "-", "--", "–", "—", "."),
    *("#DIV/0!", "#VALUE!", "#NUM!", "#REF!", "#NAME?", "#NULL!"),
}
_WORDS = {
    **dict.fromkeys(NO_VALUE, "nan"),
    **dict.fromkeys(["true", "True", "TRUE"], "1"),
    **dict.fromkeys(["false", "False", "FALSE"], "0"),
}
_BLANKS = dict.fromkeys(MISSING, "")
# One missing value makes floats of a frame's whole numbers, so 3.0 and 3 are the same category.
_WHOLE = re.compile(r"^(-?\d+)\.0+$")

# These work on many cells at once, one a line.
_SIGNS = re.compile(r"(?m)^([-+(]?)[$€£¥] ?|(?<=\d) ?[$€£¥%](?=\)?$)")
_NEGATIVE = re.compile(r"(?m)^\((\d.*)\)$|^(\d.*)-$")
_GROUPED = {
    point: re.compile(rf"(?m)^[-+]?[1-9]\d{{0,2}}([{mark} '’])\d{{3}}(?:\1\d{{3}})*(?=(?:\{point}\d*)?$)")
    for point, mark in (".,", ",.")
}
_NO_MARKS = str.maketrans("", "", ",. '’")


def numbers(cells: Sequence[str], decimal: str = ".") -> tuple[Array, list[int]]:
    """The numbers in the cells, with NaN for a missing one, and the positions of the cells that hold something else."""
    if "_" in "".join(cells):  # Python would take the code 1_1 for eleven.
        cells = [cell.replace("_", "!") for cell in cells]
    if decimal == "." and (values := _floats(cells)) is not None:
        return values, []
    cells = list(map(str.strip, cells))
    cells = list(map(_WORDS.get, cells, cells))  # type: ignore[arg-type]
    if decimal == "." and (values := _floats(cells)) is not None:
        return values, []
    text = unicodedata.normalize("NFKC", joined(cells, "\n")).replace("−", "-")
    text = _NEGATIVE.sub(r"-\1\2", _SIGNS.sub(r"\1", text))
    text = _GROUPED[decimal].sub(lambda digits: digits[0].translate(_NO_MARKS), text)
    cells = (text if decimal == "." else text.replace(".", "!").replace(",", ".")).split("\n")
    if (values := _floats(cells)) is not None:
        return values, []
    values, others = np.full(len(cells), np.nan), []
    for row, cell in enumerate(cells):
        try:
            values[row] = float(cell)
        except ValueError:
            others.append(row)
    return values, others


def _floats(cells: Sequence[str]) -> Array | None:
    with contextlib.suppress(ValueError):
        return np.fromiter(map(float, cells), np.float64, len(cells))
    return None


def joined(cells: Sequence[str], separator: str) -> str:
    """The cells with `separator` between them. Any that they hold themselves becomes a space."""
    text = separator.join(cells)
    if text.count(separator) >= max(len(cells), 1):
        return separator.join(cell.replace(separator, " ") for cell in cells)
    return text


def composed(text: str) -> str:
    """An accent is the same letter however it is stored."""
    return text if text.isascii() else unicodedata.normalize("NFC", text)


def category(cell: str) -> str:
    """The category that a cell names, or "" if it is missing."""
    name = composed(cell.replace("\0", " ").strip())
    return "" if name in MISSING else _WHOLE.sub(r"\1", name) if ".0" in name else name


def categories(cells: Sequence[str]) -> list[str]:
    """`category` of each cell."""
    text = "".join(cells)
    if "\0" in text or ".0" in text or not unicodedata.is_normalized("NFC", text):
        return list(map({cell: category(cell) for cell in set(cells)}.__getitem__, cells))
    names = list(map(str.strip, cells))
    return names if MISSING.isdisjoint(names) else list(map(_BLANKS.get, names, names))  # type: ignore[arg-type]
