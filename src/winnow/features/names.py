"""A hash table that numbers names in order of first appearance, made for compiled code.

A key is two integers. Its `kind` holds the name's group and its length, and its `word` holds the name itself if that
has at most 8 bytes, so one cache line settles most look-ups. A longer name lies in a pool, and its word holds half a
hash above its place there. Names are read a word at a time: any text needs 8 spare bytes after its last name.
"""

from collections.abc import Iterable

import numpy as np

from winnow._jit import Array, Struct, compiled, inlined, prefetch, shared
from winnow._jit.words import at, byte_at, times, wide, word_at
from winnow.errors import LimitError
from winnow.learners.arrays import padded
from winnow.limits import MAX_FEATURES, require_memory

#: What a look-up gives in place of a number: the name is new and may not be added, or there is no room for it.
ABSENT, FULL = -1, -2
#: The low four bits of a kind are a length up to 8, or one of these. The word of a product holds two slots.
LONG, PRODUCT, SYMMETRIC_PRODUCT = 9, 10, 11
LOW_HALF = 2**32 - 1

_FIRST_BYTES = np.array([2 ** (8 * size) - 1 for size in range(9)], np.uint64).view(np.int64)
_WAY_OUT = "Hash the features with `bits`, or ignore any column of ids."


def packed(names: Iterable[str | bytes]) -> tuple[Array, Array]:
    """A text, and the bounds of each name in it."""
    encoded = [name.encode(errors="surrogatepass") if isinstance(name, str) else name for name in names]
    return np.frombuffer(bytearray().join([*encoded, bytes(8)]), np.uint8), np.cumsum([0, *map(len, encoded)])


@inlined
def mix(word: int, kind: int) -> int:
    """A hash whose high half is good."""
    h = times(word ^ times(kind, 0x2545F4914F6CDD1D), 0x5851F42D4C957F2D)
    return times(h ^ ((h >> 32) & LOW_HALF), 0x369DEA0F31A53F85)


@inlined
def key_of(group: int, text: Array, start: int, end: int) -> tuple[int, int]:
    """The word and the kind of the name `text[start:end]`."""
    size = end - start
    if size <= 8:
        return word_at(text, start) & _FIRST_BYTES[at(size)], group << 4 | size
    return _long_word(text, start, end), group << 4 | LONG


@shared
def _long_word(text: Array, start: int, end: int) -> int:
    h = end - start
    while start < end - 8:
        h = mix(word_at(text, start), h)
        start += 8
    return mix(word_at(text, end - 8), h) & ~LOW_HALF


@shared
def same_text(a: Array, a_start: int, b: Array, b_start: int, size: int) -> bool:
    """Whether two stretches of at least 8 bytes are equal."""
    difference, k = word_at(a, a_start + size - 8) ^ word_at(b, b_start + size - 8), 0
    while k < size - 8:
        difference |= word_at(a, a_start + k) ^ word_at(b, b_start + k)
        k += 8
    return difference == 0


class NameTable(Struct):
    """Open addressing with linear probing. At its peak it takes 55 bytes for each of many short names."""

    cells: Array  # Pairs of a word, and a kind above the number plus one. Their count is a power of two.
    words: Array  # By number, as are the kinds.
    kinds: Array
    pool: Array  # Each long name follows its length, in four bytes.
    count: int = 0
    pooled: int = 0

    @classmethod
    def empty(cls) -> "NameTable":
        return cls(np.zeros(128, np.int64), np.zeros(16, np.int64), np.zeros(16, np.int32), np.zeros(64, np.uint8))

    def has_room(self, names: int, size: int) -> bool:
        """Whether so many new names fit, if they have `size` bytes in all."""
        return self.count + names <= len(self.words) and self.pooled + size + size // 2 + 8 <= len(self.pool)

    def reserve(self, names: int, size: int = 0) -> None:
        """Make `has_room` true. Arrays are swapped for full copies, so another thread may go on reading old names."""
        if (needed := self.pooled + size + size // 2 + 8) > len(self.pool):
            if needed > LOW_HALF:
                raise LimitError(f"The names of the features take more than 4 GB. {_WAY_OUT}")
            require_memory(2 * needed, "The names of the features", _WAY_OUT)
            self.pool = padded(self.pool[: self.pooled], min(2 * needed, LOW_HALF))
        if (needed := self.count + names) > len(self.words):
            if needed > MAX_FEATURES:
                raise LimitError(f"There are more than {MAX_FEATURES:,} features. {_WAY_OUT}")
            cells = len(self.cells) // 2
            while _capacity(cells) < needed:
                cells *= 2
            require_memory(16 * cells + 12 * _capacity(cells), f"The names of {needed:,} features", _WAY_OUT)
            words = padded(self.words[: self.count], _capacity(cells))
            kinds = padded(self.kinds[: self.count], _capacity(cells))
            # The old cells are freed before the new ones are touched.
            self.cells, self.kinds, self.words = np.zeros(2 * cells, np.int64), kinds, words
            _refill(self)

    def add(self, word: int, kind: int, cell: int, text: Array, start: int, end: int) -> int:
        long, number = kind & 15 == LONG, self.count
        if not self.has_room(1, (end - start) * long):
            return FULL
        if long:
            place = self.pooled
            for k in range(4):
                self.pool[place + k] = ((end - start) >> 8 * k) & 255
            for k in range(end - start):
                self.pool[at(place + 4 + k)] = byte_at(text, start + k)
            word, self.pooled = word | place, place + 4 + end - start
        self.words[number], self.kinds[number] = word, kind
        self.cells[cell], self.cells[cell + 1] = word, kind << 32 | (number + 1)
        self.count = number + 1
        return number

    def home(self, number: int) -> int:
        """The first cell that a search for this name tries."""
        word, kind = int(self.words[number]), int(self.kinds[number])
        return first_cell(self, mix(word & ~LOW_HALF if kind & 15 == LONG else word, kind))

    def truncate(self, count: int) -> None:
        """Forget all but the first `count` names. Going backwards leaves the cells as if they had never come."""
        while self.count > count:
            number = self.count - 1
            cell = self.home(number)
            while self.cells[cell + 1] & LOW_HALF != number + 1:
                cell = (cell + 2) & (len(self.cells) - 1)
            self.cells[cell + 1] = 0
            if self.kinds[number] & 15 == LONG:
                self.pooled = self.words[number] & LOW_HALF
            self.count = number

    def name(self, number: int) -> bytes:
        word, size = int(self.words[number]), int(self.kinds[number]) & 15
        if size != LONG:
            return word.to_bytes(8, "little", signed=True)[:size]
        start = (word & LOW_HALF) + 4
        return self.pool[start : start + pooled_size(self.pool, start - 4)].tobytes()

    def export(self, first: int, last: int) -> tuple[Array, Array, Array]:
        """Copies of the words, the kinds and the pool of some of the names."""
        words, kinds = self.words[first:last].copy(), self.kinds[first:last].copy()
        long, start, end = np.flatnonzero(kinds & 15 == LONG), 0, 0
        if len(long):
            start, end = (words[long[[0, -1]]] & LOW_HALF).tolist()
            end += 4 + pooled_size(self.pool, end)
            words[long] -= start
        return words, kinds, padded(self.pool[start:end], end - start + 8)


@inlined
def pooled_size(pool: Array, place: int) -> int:
    return word_at(pool, place) & LOW_HALF


@inlined
def first_cell(table: NameTable, hashed: int) -> int:
    return (hashed >> 32) & (len(table.cells) - 2)


@inlined
def find(table: NameTable, word: int, kind: int, hashed: int, text: Array, start: int, end: int, grow: bool) -> int:
    """The number of a key, whose `mix` is `hashed`, or ABSENT or FULL. The text matters only for a long name."""
    cells, cell = table.cells, first_cell(table, hashed)
    while True:
        entry = cells[at(cell + 1)]
        if entry == 0:
            return table.add(word, kind, cell, text, start, end) if grow else ABSENT
        if entry >> 32 == kind:
            difference = cells[at(cell)] ^ word  # For the right long name, only its place in the pool is left.
            if kind & 15 != LONG:
                if difference == 0:
                    return (entry & LOW_HALF) - 1
            elif (
                difference >> 32 == 0
                and pooled_size(table.pool, difference) == end - start
                and same_text(table.pool, difference + 4, text, start, end - start)
            ):
                return (entry & LOW_HALF) - 1
        cell = (cell + 2) & (len(cells) - 1)


@shared
def look_up(table: NameTable, word: int, kind: int, text: Array, start: int, end: int, grow: bool) -> int:
    """`find`, compiled once for the places that are not hot."""
    return find(table, word, kind, mix(word, kind), text, start, end, grow)


def _capacity(cells: int) -> int:
    """A small table is kept sparse, because each further probe is a mispredicted branch."""
    return min(cells // 4 if cells <= 2**19 else cells * 3 // 4, MAX_FEATURES)


@compiled
def _refill(table: NameTable) -> None:
    cells = table.cells
    for number in range(table.count):
        prefetch(cells, table.home(min(number + 16, table.count - 1)))
        cell = table.home(number)
        while cells[cell + 1] != 0:
            cell = (cell + 2) & (len(cells) - 1)
        cells[cell], cells[cell + 1] = table.words[number], wide(table.kinds[number]) << 32 | (number + 1)
