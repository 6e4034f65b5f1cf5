"""Dicts as cells. A key that no setting or table has given a kind goes by the type of each value."""

import math
from collections.abc import Callable, Iterable, Mapping
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from winnow.errors import DataError, RowError
from winnow.features import dates
from winnow.features.cells import NO_VALUE, category, numbers
from winnow.features.coder import Coder
from winnow.features.columns import CATEGORY, DATE, IGNORED, NUMBER, TEXT, Column, complaint, is_date
from winnow.features.entries import Cells, lowered

_PLAIN_NUMBERS = frozenset([float, int, bool, np.float64, np.float32, np.int64, np.int32, np.bool_])
_REMEMBERED_KEYS = 2**16
_NUMBERS_ONLY = "This learner takes numbers only, so leave it out with --ignore"


class Key(NamedTuple):
    name: str
    column: Column | None
    #: The code of the plain number under this key, or -1 if a number there means something else.
    number: int


class DictReader:
    """`key` says what the key of a given name is."""

    def __init__(self, key: Callable[[str], Key], coder: Coder, numeric_only: bool) -> None:
        self._key, self.coder, self.numeric_only = key, coder, numeric_only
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
            raise DataError("A whole number is too large for a float.") from None
        return Cells(entries[::3], np.array(entries[1::3], np.int64), values, np.array(starts), missing)

    def _other(
        self, name: str, column: Column | None, number: int, value: Any, now: list[Any], later: tuple[list[Any], ...]
    ) -> int:
        """Add the entries of any value but a plain number, and count its missing parts."""
        if type(value) is not str and isinstance(value, Mapping | list | tuple | set | np.ndarray):
            return sum(self._other(*part, now, later) for part in self._parts(name, column, value))
        column = column or self._kind(value)
        if column is IGNORED:
            return 0
        if column == NUMBER:
            (amount,), others = numbers([str(value)])
            if others:
                raise ValueError(complaint(name, column, value, _NUMBERS_ONLY * self.numeric_only))
            if math.isnan(amount) and self.coder.vocabulary.bits:
                return 1
            now += name, number, amount
            return 0
        if not (text := category(str(value))):
            return 1
        category_code, words_code, time_code = self.codes.get(name) or self.codes.setdefault(
            name, self.coder.codes(name)
        )
        if column.kind != "date":
            later[1].extend((lowered(text), words_code, 1.0) if column == TEXT else (text, category_code, 1.0))
        elif when := dates.moment(value, column.date_format):
            years, parts = dates.features_of_one(when)
            later[0].extend(("years", time_code, years))
            later[1].extend(item for part in parts for item in (part, category_code, 1.0))
        elif text in NO_VALUE:
            return 1
        else:
            raise ValueError(complaint(name, column, value))
        return 0

    def _kind(self, value: Any) -> Column:
        """NaN may stand for a missing category too, so it makes no new feature."""
        if is_date(value):
            return IGNORED if self.numeric_only else DATE
        is_number = type(value) is not str and isinstance(value, Number | np.bool_) and value == value
        return NUMBER if is_number or self.numeric_only else CATEGORY

    def _parts(self, name: str, column: Column | None, value: Any) -> Iterable[tuple[str, Column | None, int, Any]]:
        """Strings in a list are all values of its key. Anything else that is nested is named by its path, as `a.b`."""
        items = sorted(value, key=str) if isinstance(value, set) else value
        for inner, part in items.items() if isinstance(items, Mapping) else enumerate(items):
            if not isinstance(items, Mapping) and (isinstance(part, str) or column in (TEXT, CATEGORY)):
                yield *(self.keys.get(name) or self.key(name)), part
            else:
                yield *(self.keys.get(f"{name}.{inner}") or self.key(f"{name}.{inner}")), part
