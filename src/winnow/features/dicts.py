"""Dicts as cells. A key that no setting or table has given a kind goes by the type of each value."""

import itertools
import math
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from numbers import Number
from typing import Any, NamedTuple

import numpy as np

from winnow._jit import Array
from winnow.errors import RowError
from winnow.features import dates
from winnow.features.cells import NO_VALUE, category, joined, numbers
from winnow.features.coder import PLAIN_NUMBER, Coder
from winnow.features.columns import CATEGORY, DATE, IGNORED, NUMBER, TEXT, Column, complaint, is_date
from winnow.features.entries import Cells, lowered
from winnow.features.texts import Texts, row_by_row

PLAIN_NUMBERS = frozenset([float, int, bool, np.float64, np.float32, np.int64, np.int32, np.bool_])
_PYTHON_NUMBERS = frozenset([float, int, bool])
_REMEMBERED = 2**17
# From this many rows on, it pays to read them by column.
_MANY = 1000
_LARGEST = 1e300  # NaN is not below it, nor is a whole number that no float can hold.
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
        self._forget()

    def _forget(self) -> None:
        self.keys: dict[Any, Key] = {}
        self.codes: dict[str, tuple[int, int, int]] = {}
        #: The names of the keys whose numbers need nothing more.
        self.plain_names: dict[Any, str] = {}
        #: Strings that are categories just as they are written, and the codes of the names that take categories.
        self.plain_words: set[str] = set()
        self.category_codes: dict[str, int] = {}

    def key(self, key: Any) -> Key:
        self.keys[key] = found = self._key(str(key))
        if found.number == PLAIN_NUMBER:
            self.plain_names[key] = found.name
        return found

    def read(self, rows: Sequence[Mapping[Any, Any]]) -> Cells:
        if len(rows) >= _MANY and (columns := self._as_table(rows)):
            return self.from_columns(columns, len(rows))
        texts, codes, values, starts, missing = list[str](), list[int](), list[Any](), [0], 0
        for row in rows:
            if len(self.keys) + len(self.plain_words) > _REMEMBERED:
                self._forget()
            try:
                if names := self.names_if_plain(row):
                    texts += names
                    codes += [PLAIN_NUMBER] * len(names)
                    values += row.values()
                else:
                    entries, absent = self._entries(row)
                    texts += entries[::3]
                    codes += entries[1::3]
                    values += entries[2::3]
                    missing += absent
            except OverflowError:
                raise RowError(len(starts) - 1, "a whole number is too large for a float") from None
            except (AttributeError, ValueError) as error:
                cause = str(error) if isinstance(row, Mapping) else "it is not a dict"
                raise RowError(len(starts) - 1, cause) from None
            starts.append(len(texts))
        return Cells(joined(texts, "\0").encode(errors="surrogatepass") + b"\0", codes, values, starts, missing)

    def _as_table(self, rows: Sequence[Any]) -> dict[Any, Array | Texts] | None:
        """The columns, if all the rows have the same keys, and each key holds only numbers or only categories."""
        if set(map(type, rows)) != {dict} or not all(map(tuple(rows[0]).__eq__, map(tuple, rows))):
            return None
        columns: dict[Any, Array | Texts] = {}
        for key in rows[0]:
            (_, column, number), values = self.key(key), list(map(operator.itemgetter(key), rows))
            types = set(map(type, values))
            if number >= 0 and types <= _PYTHON_NUMBERS and all(map(_LARGEST.__gt__, map(abs, values))):
                columns[key] = np.array(values, float)
            elif types == {str} and (column or self._kind("")) == CATEGORY and not any(map(is_date, set(values))):
                columns[key] = Texts.of(values)
            elif column is not IGNORED:
                return None
        return columns

    def from_columns(self, columns: Mapping[Any, Array | Texts], count: int) -> Cells:
        """What `read` makes of rows that have these numbers and categories under keys of just those kinds."""
        numeric, words, missing = [], [], 0
        for key, values in columns.items():
            name, _, number = self.keys.get(key) or self.key(key)
            if isinstance(values, Texts):
                words.append((names := values.categories(), self.coder.codes(name)[0], np.ones(count)))
                missing += names.count_empty()
            else:
                numeric.append((Texts.of([name])[np.zeros(count, int)], number, values))
        texts, codes, amounts = zip(*numeric, *words, strict=True)
        starts = np.arange(count + 1) * len(codes)
        return Cells(row_by_row(texts), np.tile(codes, count), np.column_stack(amounts).ravel(), starts, missing)

    def names_if_plain(self, row: Mapping[Any, Any]) -> list[str] | None:
        """The names of a row that is nothing but plain numbers, which is told without a loop in Python."""
        if not _PYTHON_NUMBERS.issuperset(map(type, row.values())) or math.isnan(sum(row.values(), 0.0)):
            return None
        try:
            return list(map(self.plain_names.__getitem__, row))
        except KeyError:
            new = [self.key(key) for key in itertools.filterfalse(self.keys.__contains__, row)]
            return self.names_if_plain(row) if new else None

    def _entries(self, row: Mapping[Any, Any]) -> tuple[list[Any], int]:
        """Each cell's text, code and value, and the missing values. As in a table, numbers lead and times follow."""
        entries: list[Any] = []
        later: tuple[list[Any], list[Any]] = [], []
        missing, known, words, category_codes = 0, self.keys.get, self.plain_words, self.category_codes
        for key, value in row.items():
            name, column, number = known(key) or self.key(key)
            if type(value) is str and value in words and name in category_codes:
                later[1].extend((value, category_codes[name], 1.0))
            elif type(value) in PLAIN_NUMBERS and number >= 0 and not math.isnan(value):
                entries += name, number, value
            elif column is not IGNORED:
                missing += self._other(name, column, number, value, entries, later)
        return entries + later[0] + later[1], missing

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
        if column == CATEGORY and text == value and not is_date(text):
            self.plain_words.add(text)
            self.category_codes[name] = category_code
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
