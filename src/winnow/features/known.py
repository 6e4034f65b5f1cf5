"""The keys and categories whose slots are known, so that a dict of nothing else is read by one compiled call."""

from typing import Any

import numpy as np

from winnow._jit import Array, Struct
from winnow._jit.objects import as_float, exists, is_float, is_str, item, next_item, type_of
from winnow.features.dicts import PLAIN_NUMBERS
from winnow.features.memory import Memory
from winnow.features.vocabulary import PLAIN
from winnow.learners.batch import Rows

_MOST = 2**17
_NUMBER_TYPES, _KEY_TYPES = dict.fromkeys(PLAIN_NUMBERS), dict.fromkeys([int, np.int64, np.str_])


class Known(Struct):
    """Slots are kept as floats, which compiled code reads fastest."""

    numbers: dict[Any, float]
    categories: dict[Any, dict[str, float]]
    #: The slots in those. The keys 1 and "1" are one feature, and only the first to come is kept.
    taken: set[int]
    number_types: dict[type, None]
    key_types: dict[type, None]
    keeps_zeros: bool
    #: The fewest keys that a row may have.
    fewest: int = 0

    @classmethod
    def start(cls, keeps_zeros: bool) -> "Known":
        return cls({}, {}, set(), _NUMBER_TYPES, _KEY_TYPES, keeps_zeros)

    def remember(self, x: dict[Any, Any], features: Memory, width: int) -> None:
        """Look up those cells of x that are each one plain feature, among the first `width`."""
        if len(self.taken) >= _MOST or not features.coder.is_plain():
            return
        dicts, new = features.dicts, list[Any]()
        for key, value in x.items():
            if type(value) is not str:
                if key not in self.numbers and key in dicts.plain_names:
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

    def read(self, x: Any, X: Rows, later: Array) -> bool:
        """Make x the one row of X, numbers first as `DictReader` has them. False unless all is known and finite."""
        position, key, value = next_item(x, np.intp(0))
        end = categories = cells = 0
        while exists(key):
            if cells == len(later) or not (is_str(key) or exists(item(self.key_types, type_of(key)))):
                return False
            if is_str(value):
                table = item(self.categories, key)
                slot = item(table, value) if exists(table) else table
                if not exists(slot):
                    return False
                later[categories], categories = as_float(slot), categories + 1
            elif is_float(value) or exists(item(self.number_types, type_of(value))):
                slot, number = item(self.numbers, key), as_float(value)
                if not (exists(slot) and abs(number) < np.inf):
                    return False
                X.slots[end], X.values[end] = as_float(slot), number
                end += self.keeps_zeros | (number != 0)
            else:
                return False
            (position, key, value), cells = next_item(x, position), cells + 1
        for k in range(categories):
            X.slots[end + k], X.values[end + k] = later[k], 1.0
        X.starts[1] = end + categories
        return cells >= self.fewest
