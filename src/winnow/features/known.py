"""Reading a dict of plain numbers and known categories in one compiled call."""

from typing import Any

import numpy as np

from winnow._jit import Array, Struct
from winnow._jit.objects import as_float, exists, is_float, is_str, item, next_item, type_of, utf8
from winnow._jit.words import at
from winnow.features.dicts import PLAIN_NUMBERS
from winnow.features.memory import Memory
from winnow.features.vocabulary import ABSENT, FULL, PLAIN, Vocabulary
from winnow.learners.batch import Rows

_MOST = 2**17
_NUMBER_TYPES, _KEY_TYPES = dict.fromkeys(PLAIN_NUMBERS), dict.fromkeys([int, np.int64, np.str_])


class Known(Struct):
    """The slots of the keys and categories that `DictReader` has found plain, as floats, which are read fastest."""

    vocabulary: Vocabulary
    numbers: dict[Any, float]
    categories: dict[Any, dict[str, float]]
    #: The slots in those. The keys 1 and "1" are one feature, and only the first to come is kept.
    taken: set[int]
    number_types: dict[type, None]
    key_types: dict[type, None]
    keeps_zeros: bool
    #: The fewest keys that a row may have.
    fewest: int = 0
    #: Whether a number under any string is the feature of just that name, so that even a new one needs no Python.
    by_name: bool = False

    @classmethod
    def start(cls, features: Memory) -> "Known":
        return cls(features.vocabulary, {}, {}, set(), _NUMBER_TYPES, _KEY_TYPES, features.keeps_missing)

    def remember(self, x: dict[Any, Any], features: Memory, width: int) -> None:
        """Look up those cells of x that are each one plain feature, among the first `width`."""
        if len(self.taken) >= _MOST or not features.coder.is_plain():
            return
        dicts, new, by_name = features.dicts, list[Any](), self.by_name
        for key, value in x.items():
            if type(value) is not str:
                if not (by_name and type(key) is str) and key not in self.numbers and key in dicts.plain_names:
                    new.append((self.numbers, key, PLAIN, dicts.plain_names[key]))
            elif value in dicts.plain_words and value not in self.categories.get(key, ()):
                name = (dicts.keys.get(key) or dicts.key(key)).name
                if name in dicts.category_codes:
                    new.append((self.categories.setdefault(key, {}), value, dicts.category_codes[name] >> 32, value))
        if new:
            tables, entries, groups, names = zip(*new, strict=True)
            slots = features.vocabulary.slots(np.array(groups), names, grow=False).tolist()
            for table, entry, slot in zip(tables, entries, slots, strict=True):
                if 0 <= slot < width and slot not in self.taken:
                    table[entry] = float(slot)
                    self.taken.add(slot)

    def read(self, x: Any, X: Rows, later: Array, grow: bool) -> bool:
        """Make x the one row of X, numbers first as `DictReader` has them. False if that must read it instead."""
        position, key, value = next_item(x, np.intp(0))
        end = categories = cells = named = 0
        while exists(key):
            if cells == len(later) or not (is_str(key) or exists(item(self.key_types, type_of(key)))):
                return False
            if is_str(value):
                table = item(self.categories, key)
                found = item(table, value) if exists(table) else table
                if not exists(found):
                    return False
                later[at(categories)], categories = as_float(found), categories + 1
            elif is_float(value) or exists(item(self.number_types, type_of(value))):
                number, by_name = as_float(value), self.by_name & is_str(key)
                slot = self.slot_of_name(key, grow) if by_name else self.slot_of_key(key)
                if slot == FULL or not abs(number) < np.inf:
                    return False
                X.slots[at(end)], X.values[at(end)], named = max(slot, 0), number, named + by_name
                end += (self.keeps_zeros | (number != 0)) & (slot != ABSENT)
            else:
                return False
            (position, key, value), cells = next_item(x, position), cells + 1
        for k in range(categories):
            X.slots[end + k], X.values[end + k] = later[k], 1.0
        X.starts[1] = end + categories
        # A key that was looked up by name could be the same feature as one that was not.
        return cells >= self.fewest and (named == 0 or named + categories == cells)

    def slot_of_key(self, key: Any) -> int:
        found = item(self.numbers, key)
        return int(as_float(found)) if exists(found) else FULL

    def slot_of_name(self, key: str, grow: bool) -> int:
        text, size = utf8(key)
        return self.vocabulary.slot_at(PLAIN, text, 0, size, grow) if size >= 0 else FULL
