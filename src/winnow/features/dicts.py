"""Dicts as cells. A key that no setting or table has given a kind goes by the type of each value."""

import math
from collections.abc import Callable, Iterable, Mapping
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from winnow.errors import RowError
from winnow.features import dates
from winnow.features.cells import MISSING, NO_VALUE, category, numbers
from winnow.features.columns import CATEGORY, IGNORED, NUMBER, TEXT, Column, complaint, is_date
from winnow.features.entries import Cells, lowered

_PLAIN_NUMBERS = frozenset([float, int, bool, np.float64, np.float32, np.int64, np.int32, np.bool_])
_REMEMBERED_KEYS = 2**16


class Key(NamedTuple):
    name: str
    column: Column | None
    #: The code of the plain number under this key, or -1 if a number there means something else.
    number: int


class DictReader:
    """`key` says what a key is. `codes` gives the codes of a name's category, its words and its linear time."""

    def __init__(self, key: Callable[[str], Key], codes: Callable[[str], tuple[int, int, int]], numeric: bool) -> None:
        self._key, self._codes, self.numeric_only = key, codes, numeric
        self.keys: dict[Any, Key] = {}
        self.codes: dict[str, tuple[int, int, int]] = {}

    def key(self, key: Any) -> Key:
        if len(self.keys) > _REMEMBERED_KEYS:
            self.keys, self.codes = {}, {}
        self.keys[key] = found = self._key(str(key))
        return found

    def read(self, rows: Iterable[Mapping[Any, Any]]) -> Cells:
        """Each row's numbers come first, then its times, then its other cells, as a table's do."""
        entries: list[Any] = []
        starts, missing, known = [0], 0, self.keys.get
        for t, row in enumerate(rows):
            later: tuple[list[Any], list[Any]] = [], []
            try:
                for key, value in row.items():
                    name, column, number = known(key) or self.key(key)
                    if type(value) in _PLAIN_NUMBERS and number >= 0 and value == value:
                        entries += name, number, value
                    elif column is not IGNORED:
                        missing += self._other(name, column, number, value, entries, later)
            except (AttributeError, ValueError) as error:
                raise RowError(t, str(error) if isinstance(row, Mapping) else "it is not a dict") from None
            entries += later[0]
            entries += later[1]
            starts.append(len(entries) // 3)
        try:
            values = np.array(entries[2::3], np.float64)
        except OverflowError:
            values = np.array(
                [float(str(value + 0)) for value in entries[2::3]]
            )  # Too large a whole number is infinity.
        return Cells(entries[::3], np.array(entries[1::3], np.int64), values, np.array(starts), missing)

    def _other(
        self, name: str, column: Column | None, number: int, value: Any, now: list[Any], later: tuple[list[Any], ...]
    ) -> int:
        """Add the entries of any value but a plain number, and count its missing parts."""
        if type(value) is not str:
            if isinstance(value, Mapping | list | tuple | set | np.ndarray):
                parts = (self._other(*part, now, later) for part in self._parts(name, column, value))
                return sum(parts)
            if str(value) in MISSING:
                return column is not IGNORED
            if isinstance(value, Number | np.number | np.bool_):
                column = column or NUMBER
        if column is None:
            column = CATEGORY if not is_date(value) else IGNORED if self.numeric_only else Column("date")
        if column is IGNORED:
            return 0
        if column == NUMBER:
            (amount,), others = numbers([str(value)])
            if others:
                raise ValueError(complaint(name, column, value))
            if not math.isnan(amount):
                now += name, number, amount
            return math.isnan(amount)
        if name not in self.codes:
            self.codes[name] = self._codes(name)
        category_code, words_code, time_code = self.codes[name]
        if column.kind == "date":
            if (when := dates.moment(value, column.date_format)) is None:
                if str(value).strip() in NO_VALUE:
                    return 1
                raise ValueError(complaint(name, column, value))
            years, parts = dates.features_of_one(when)
            later[0].extend(("years", time_code, years))
            later[1].extend(item for part in parts if part for item in (part, category_code, 1.0))
        elif not (text := category(str(value))):
            return 1
        elif self.numeric_only:
            raise ValueError(
                complaint(name, NUMBER, value, "This learner takes numbers only: leave it out with --ignore")
            )
        else:
            later[1].extend((lowered(text), words_code, 1.0) if column == TEXT else (text, category_code, 1.0))
        return 0

    def _parts(self, name: str, column: Column | None, value: Any) -> Iterable[tuple[str, Column | None, int, Any]]:
        """Strings in a list are all values of its key. Anything else that is nested is named by its path, as `a.b`."""
        items = sorted(value, key=str) if isinstance(value, set) else value
        for inner, part in items.items() if isinstance(items, Mapping) else enumerate(items):
            if not isinstance(items, Mapping) and (isinstance(part, str) or column in (TEXT, CATEGORY)):
                yield *(self.keys.get(name) or self.key(name)), part
            else:
                yield *(self.keys.get(f"{name}.{inner}") or self.key(f"{name}.{inner}")), part
