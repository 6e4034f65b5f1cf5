"""Which feature has which slot."""

import collections
import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np

from winnow._jit import Array, Struct, compiled, inlined, prefetch
from winnow._jit.words import at, wide
from winnow.errors import LimitError, ModelFileError, SettingError
from winnow.features.names import (
    ABSENT,
    FULL,
    LONG,
    LOW_HALF,
    PRODUCT,
    SYMMETRIC_PRODUCT,
    NameTable,
    first_cell,
    key_of,
    look_up,
    mix,
    packed,
    pooled_size,
)
from winnow.learners.base import State
from winnow.learners.batch import Rows
from winnow.limits import MAX_FEATURES

__all__ = ["ABSENT", "CATEGORY", "FULL", "NAMESPACE", "PLAIN", "Vocabulary", "hashed_slot", "packed"]

#: The group of plain names: a numeric column, a key of a dict, an svmlight index, a VW feature outside any namespace.
PLAIN = 0
#: The roles of other groups. Words of the text column `n` are in the namespace `n`, and are shown as `n^word`. Values
#: of the column `c` are in the category `c`, and are shown as `c=red`.
NAMESPACE, CATEGORY = 0, 1

_MAX_BITS = MAX_FEATURES.bit_length() - 1
_MAX_GROUP = 2**26 - 1  # With its role and a length, a group fits in 31 bits.


class Vocabulary(Struct):
    """Gives each feature, a name within a group, the next slot when it first appears.

    With `bits`, features are hashed into 2**bits slots and nothing is kept. The numbers of groups are not saved: ask
    for them again after `restore` or unpickling.

    Compiled code calls `slot_at`, `group_at` and `product`. They give ABSENT for what is new unless told to grow,
    and FULL when the loop must return to Python for `reserve`. `has_room` tells that beforehand.

    >>> vocabulary = Vocabulary()
    >>> vocabulary.slots(PLAIN, ["age", "7", "age"]).tolist()
    [0, 1, 0]
    >>> vocabulary.names([1, vocabulary.slot(vocabulary.group("colour", CATEGORY), "red")])
    ['7', 'colour=red']
    """

    features: NameTable
    groups: NameTable  # Group g is name g − 1 here, within the group that is its parent's number and its role.
    bits: int  # 0 if names are kept.

    def __init__(self, bits: int | None = None) -> None:
        if bits is not None and not (isinstance(bits, numbers.Integral) and 1 <= bits <= _MAX_BITS):
            raise SettingError(f"bits must be a whole number from 1 to {_MAX_BITS}, not {bits!r}.")
        super().__init__(NameTable.empty(), NameTable.empty(), bits or 0)

    def __len__(self) -> int:
        return 1 << self.bits if self.bits else self.features.count

    def __reduce__(self) -> tuple[Any, ...]:
        return Vocabulary, (self.bits or None,), self.state(len(self))

    def __setstate__(self, state: State) -> None:
        self.restore(state)

    # For compiled code. A text is an array of bytes with 8 to spare after its last name, as `packed` makes it.

    def slot_at(self, group: int, text: Array, start: int, end: int, grow: bool) -> int:
        word, kind = key_of(group, text, start, end)
        if self.bits:
            return hashed_slot(mix(word, kind), self.bits)
        return look_up(self.features, word, kind, text, start, end, grow)

    def expect(self, group: int, text: Array, start: int, end: int) -> None:
        """Start to fetch what `slot_at` will need."""
        prefetch(self.features.cells, first_cell(self.features, mix(*key_of(group, text, start, end))))

    def group_at(self, parent: int, role: int, text: Array, start: int, end: int, grow: bool) -> int:
        word, kind = key_of(2 * parent + role, text, start, end)
        if self.bits:
            return max((mix(word, kind) >> 32) & _MAX_GROUP, 1)
        number = look_up(self.groups, word, kind, text, start, end, grow)
        return number + 1 if number >= 0 else number

    def product(self, a: int, b: int, symmetric: bool, grow: bool) -> int:
        """The slot of the product of the features in two slots. If `symmetric`, their order does not matter."""
        word = min(a, b) << 32 | max(a, b) if symmetric else a << 32 | b
        kind = SYMMETRIC_PRODUCT if symmetric else PRODUCT
        if self.bits:
            return hashed_slot(mix(word, kind), self.bits)
        return look_up(self.features, word, kind, self.features.pool, 0, 0, grow)

    def has_room(self, features: int, size: int) -> bool:
        """Whether so many new features fit, if their names have `size` bytes in all."""
        return self.bits != 0 or self.features.has_room(features, size)

    # For Python.

    def reserve(self, features: int, size: int = 0, groups: int = 0) -> None:
        """Make room for so many new features and groups, whose names have `size` bytes in all."""
        if self.groups.count + groups > _MAX_GROUP // 2:  # A table may take twice what is asked for.
            raise LimitError("There are too many namespaces and keys of categories. Hash the features with `bits`.")
        if not self.bits:
            self.features.reserve(features, size)
            self.groups.reserve(groups, size if groups else 0)

    def group(self, name: str | bytes, role: int = NAMESPACE, parent: int = PLAIN) -> int:
        """The number of a group. Asking changes nothing that is saved."""
        text, (_, size) = packed([name])
        self.reserve(0, int(size), groups=1)
        return int(self.group_at(parent, role, text, 0, int(size), True))

    def group_names(self) -> list[str]:
        """The namespaces and columns that have been met."""
        return [_text(self.groups.name(number), False) for number in range(self.groups.count)]

    def slots(self, groups: int | Array, names: Iterable[str | bytes], grow: bool = True) -> Array:
        """The slot of each name in its group, or ABSENT."""
        return self.slots_at(groups, *packed(names), grow)

    def slots_at(self, groups: int | Array, text: Array, bounds: Array, grow: bool) -> Array:
        """As `slots`, for names that are `packed`."""
        slots, done = np.full(len(bounds) - 1, groups, np.int64), 0
        while (done := _replace_groups_by_slots(self, text, bounds, slots, done, grow)) < len(slots):
            self.reserve(1, int(bounds[done + 1] - bounds[done]))
        return slots

    def slot(self, group: int, name: str | bytes, grow: bool = True) -> int:
        return int(self.slots(group, [name], grow)[0])

    def names(self, slots: Iterable[int]) -> list[str]:
        """What users call these features. Where two would look alike, as a name `c=red` and a category do, the parts
        that are not plain words are quoted."""
        slots = [int(slot) for slot in slots]
        if self.bits:
            return [f"#{slot}" for slot in slots]
        shown = {slot: self._shown(slot, False) for slot in slots}
        uses = collections.Counter(shown.values())
        return [shown[slot] if uses[shown[slot]] == 1 else self._shown(slot, True) for slot in slots]

    def _shown(self, slot: int, quoted: bool) -> str:
        word, kind = int(self.features.words[slot]), int(self.features.kinds[slot])
        if kind & 15 >= PRODUCT:
            return f"{self._shown(word >> 32, quoted)}*{self._shown(word & LOW_HALF, quoted)}"
        parts = [(name, "^="[role]) for role, name in self._path(kind >> 4)] + [(self.features.name(slot), "")]
        return "".join(_text(name, quoted) + mark for name, mark in parts)

    def _path(self, group: int) -> list[tuple[int, bytes]]:
        """The role and the name of a group, after those of its parents."""
        if group == PLAIN:
            return []
        parent, role = divmod(int(self.groups.kinds[group - 1]) >> 4, 2)
        return [*self._path(parent), (role, self.groups.name(group - 1))]

    def truncate(self, width: int) -> None:
        """Forget every feature from slot `width` on."""
        if width < self.features.count:
            _truncate(self.features, max(width, 0))

    def renumber(self, rows: Rows, since: int) -> Rows:
        """Give the slots from `since` on again, in the order in which they appear in the sparse `rows`.

        Then slots do not depend on how a stream is cut into batches, in whatever order a batch was looked up. A new
        feature that is in no row is forgotten. The slots of `rows` are changed in place.
        """
        if len(self) > since and not self.bits:
            slots, new = rows.slots[rows.starts[0] : rows.starts[-1]], self.features.export(since, len(self))
            moved = np.full(len(self) - since, ABSENT)
            self.truncate(since)
            _add_all(self, *new, np.arange(self.groups.count + 1), slots, since, moved, True)
        return Rows(rows.values, rows.slots, rows.starts, len(self))

    def state(self, width: int) -> State:
        """The first `width` features. Another thread may be adding more."""
        words, kinds, pool = self.features.export(0, min(width, self.features.count))
        groups = kinds >> 4
        firsts = np.full(self.groups.count + 1, len(kinds), np.int32)
        np.minimum.at(firsts, groups, np.arange(len(kinds), dtype=np.int32))
        used = np.argsort(firsts)[: np.count_nonzero(firsts < len(kinds))]
        firsts[used] = np.arange(len(used))
        paths = [[[role, name.decode("latin-1")] for role, name in self._path(group)] for group in used.tolist()]
        return {"groups": paths, "words": words, "kinds": firsts[groups] << 4 | kinds & 15, "pool": pool}

    def restore(self, state: State) -> None:
        self.truncate(0)
        if not np.array_equal(self._absorb(state, True), np.arange(len(state["words"]))):
            raise ModelFileError("The saved names of the features are not valid.")

    def map_from(self, other: "Vocabulary", grow: bool = True) -> Array:
        """The slot here of each of the features of `other`. Those that are new are added, or else ABSENT."""
        if self.bits != other.bits:
            raise SettingError("Features that are hashed with different `bits` cannot be matched.")
        return np.arange(len(self)) if self.bits else self._absorb(other.state(len(other)), grow)

    def _absorb(self, state: State, grow: bool) -> Array:
        groups = np.zeros(len(state["groups"]), np.int64)
        for number, path in enumerate(state["groups"]):
            for role, name in path:
                groups[number] = self.group(name.encode("latin-1"), int(role == CATEGORY), int(groups[number]))
        types = {"words": np.int64, "kinds": np.int32, "pool": np.uint8}
        words, kinds, pool = (
            np.require(state[name], dtype, ["C", "W", "A"]).reshape(-1) for name, dtype in types.items()
        )
        moved = np.full(len(words), ABSENT)
        if len(words) == len(kinds) > 0:
            self.reserve(len(words) * grow, len(pool) * grow)
            _add_all(self, words, kinds, pool, groups, np.arange(len(words), dtype=np.uint32), 0, moved, grow)
        return moved


@inlined
def hashed_slot(hashed: int, bits: int) -> int:
    return (hashed >> 32) & ((1 << bits) - 1)


def _text(name: bytes, quoted: bool) -> str:
    if quoted and not name.replace(b"_", b"").isalnum():
        return repr(name.decode(errors="surrogateescape"))
    return name.decode(errors="backslashreplace")


@compiled
def _replace_groups_by_slots(
    vocabulary: Vocabulary, text: Array, bounds: Array, slots: Array, first: int, grow: bool
) -> int:
    for i in range(first, len(slots)):
        slot = vocabulary.slot_at(slots[i], text, bounds[i], bounds[i + 1], grow)
        if slot == FULL:
            return i
        slots[i] = slot
    return len(slots)


@compiled
def _truncate(table: NameTable, count: int) -> None:
    table.truncate(count)


@compiled
def _add_all(
    vocabulary: Vocabulary,
    words: Array,
    kinds: Array,
    pool: Array,
    groups: Array,
    slots: Array,
    since: int,
    moved: Array,
    grow: bool,
) -> None:
    """Add exported features, which had the slots from `since` on, in the order of `slots`, and update those.

    `moved` gets the new slot of each. They may come from a file, so one that makes no sense stays ABSENT.
    """
    for i in range(len(slots)):
        old = wide(slots[i]) - since
        if old < 0:
            continue
        if moved[old] < 0:
            word, group, size = int(words[old]), int(kinds[old]) >> 4, int(kinds[old]) & 15
            if size >= PRODUCT:
                a, b = (word >> 32) & LOW_HALF, word & LOW_HALF
                if max(a, b) < since + old:
                    a, b = a if a < since else moved[a - since], b if b < since else moved[b - since]
                    if min(a, b) >= 0:
                        moved[old] = vocabulary.product(a, b, size == SYMMETRIC_PRODUCT, grow)
            elif 0 <= group < len(groups):
                start = end = (word & LOW_HALF) + 4
                kind = groups[group] << 4 | size
                if size == LONG:
                    end += pooled_size(pool, start - 4) if start + 4 <= len(pool) else 0
                    if not start + 8 < end <= len(pool):
                        continue
                    word, kind = key_of(groups[group], pool, start, end)
                moved[old] = look_up(vocabulary.features, word, kind, pool, start, end, grow)
        slots[at(i)] = max(moved[old], 0)
