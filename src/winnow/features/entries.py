"""The one loop that turns named numbers, categories and text into sparse rows, for tables and dicts alike."""

import re
from typing import Any, NamedTuple

import numpy as np

from winnow._jit import Array, Struct, compiled, direct, inlined, shared
from winnow._jit.words import at
from winnow.features.sums import new_places, place_of
from winnow.features.vocabulary import FULL, Vocabulary
from winnow.learners.batch import Rows

#: What the text of a cell is: the name of one feature; the same, unless it is empty; or words.
NAME, VALUE, WORDS, WORD_PAIRS = range(4)

# Once other characters are blanked out, every byte past ASCII is part of a word.
_NOT_A_LETTER = re.compile(r"[^\x00-\x7f\w]")
_IN_WORD = np.array([byte > 127 or chr(byte).isalnum() or chr(byte) == "_" for byte in range(256)])
_NO_CODES = np.zeros(0, np.int64)
_NO_NUMBERS = np.zeros((0, 0))
_DONE, _MORE_PLACES = -1, -2
_AHEAD = 16  # Cells.


def code(group: int, field: int, mode: int) -> int:
    """A cell's group in the vocabulary, its field for interactions and its mode, as one number."""
    return group << 32 | field << 2 | mode


def lowered(text: str) -> str:
    """Text as the loop needs it to find the lower-cased matches of `\\b\\w\\w+\\b`."""
    return text.lower() if text.isascii() else _NOT_A_LETTER.sub(" ", text.lower())


class Cells(NamedTuple):
    """Row t has the cells from `starts[t]` to `starts[t + 1]`. A feature gets the value of its cell.

    The `text` of each has a zero after it. The rest may be lists or arrays.
    """

    text: Any
    codes: Any
    values: Any
    starts: Any
    missing: int = 0


class Room(NamedTuple):
    rows: int
    cells: int
    text: int  # In bytes.
    words: int


class Filler(Struct):
    """Room for some cells, and for the sparse `rows` that they make.

    Each row begins with its `numbers`, whose codes have a slot in place of a group.
    """

    vocabulary: Vocabulary
    keeps_zeros: bool
    numbers: Array
    number_codes: Array
    text: Array
    codes: Array
    values: Array
    starts: Array
    rows: Rows
    value_fields: Array
    places: Array
    pair: Array
    #: The next row, where its text begins, and the NaNs left out so far.
    row: int = 0
    position: int = 0
    missing: int = 0

    @classmethod
    def start(
        cls,
        vocabulary: Vocabulary,
        keeps_zeros: bool,
        room: Room,
        numbers: Array = _NO_NUMBERS,
        number_codes: Array = _NO_CODES,
    ) -> "Filler":
        size = numbers.size + room.cells + 2 * room.words
        rows = Rows(np.empty(size), np.empty(size, np.uint32), np.zeros(room.rows + 1, np.int64), 0)
        text, pair = np.empty((2, room.text + 8), np.uint8)
        cells = text, np.empty(room.cells, np.int64), np.empty(room.cells), np.empty(room.rows + 1, np.int64)
        scratch = np.empty(size, np.int32), new_places(len(number_codes)), pair
        return cls(vocabulary, keeps_zeros, numbers, number_codes, *cells, rows, *scratch, 0, 0, 0)

    def fill(self, cells: Cells, grow: bool) -> int:
        """Make the rows of cells that fit. Returns the count of the missing values that are left out of them."""
        self.text.data[: len(cells.text)] = cells.text
        self.codes[: len(cells.codes)], self.values[: len(cells.codes)] = cells.codes, cells.values
        self.starts[:], afresh = cells.starts, True
        while (wanted := _fill(self, self.rows, grow, afresh)) != _DONE:
            if wanted == _MORE_PLACES:
                self.places = new_places(len(self.places))
            else:
                self.vocabulary.reserve(1, wanted)
            afresh = False
        return cells.missing + self.missing

    def expect(self, cell: int, start: int) -> int:
        """Have the vocabulary get ready for a cell. Gives the start of the next."""
        end = _cell_end(self.text, start)
        self.vocabulary.expect(self.codes[cell] >> 32, self.text, start, end)
        return end + 1

    def put(self, slot: int, value: float, code: int, first: int, end: int) -> int:
        """Add a value to the row from `first` to `end`, and give its new end."""
        if slot < 0 or not (self.keeps_zeros or value != 0):
            return end
        rows = self.rows
        place = place_of(slot, rows.slots, first, end, self.places)
        if place < end:
            rows.values[at(place)] += value
            return end
        rows.slots[at(end)], rows.values[at(end)], self.value_fields[at(end)] = slot, value, (code & 0xFFFFFFFF) >> 2
        return end + 1


@inlined
def _cell_end(text: Array, position: int) -> int:
    while text[at(position)] != 0:
        position += 1
    return position


@shared
def _next_word(text: Array, position: int) -> tuple[int, int]:
    """The bounds of the next word of two or more characters. Both are the end of the cell if it has no more."""
    while text[at(position)] != 0:
        start, characters = position, 0
        while _IN_WORD[text[at(position)]]:
            characters += text[at(position)] & 0xC0 != 0x80
            position += 1
        if characters > 1:
            return start, position
        position += position == start
    return position, position


@shared
def _join(text: Array, first: int, first_end: int, second: int, second_end: int, pair: Array) -> int:
    """Write two words to `pair` with a space between them, and give their size."""
    size = first_end - first
    for i in range(size):
        pair[i] = text[at(first + i)]
    pair[size] = 32
    for i in range(second_end - second):
        pair[at(size + 1 + i)] = text[at(second + i)]
    return size + 1 + second_end - second


@direct
@compiled
def _fill(filler: Filler, rows: Rows, grow: bool, afresh: bool) -> int:
    """Fill the rows, or stop at one that must be done again. Gives the size of a name that has no room, or a sign."""
    vocabulary, text, pair, numbers = filler.vocabulary, filler.text, filler.pair, filler.numbers
    if afresh:
        filler.row = filler.position = filler.missing = 0
        for i in range(len(filler.places)):
            filler.places[i] = -1
    position = ahead = filler.position
    expected = filler.starts[filler.row] if len(vocabulary.features.cells) > 2**16 else filler.starts[-1]
    for t in range(filler.row, len(rows.starts) - 1):
        first = end = rows.starts[t]
        missing = 0
        while expected < min(filler.starts[t + 1] + _AHEAD, filler.starts[-1]):
            ahead, expected = filler.expect(expected, ahead), expected + 1
        for j, code in enumerate(filler.number_codes):
            if vocabulary.bits and np.isnan(numbers[t, j]):  # It would spoil any feature that shares its slot.
                missing += 1
            else:
                end = filler.put(code >> 32, numbers[t, j], code, first, end)
        for cell in range(filler.starts[t], filler.starts[t + 1]):
            code, value = filler.codes[cell], filler.values[cell]
            group, mode, start = code >> 32, code & 3, position
            last = last_end = -1
            while True:
                if mode >= WORDS:
                    start, position = _next_word(text, position)
                else:
                    position = _cell_end(text, position)
                if start == position and mode != NAME:
                    break
                for is_pair in range(1 + (mode == WORD_PAIRS and last >= 0)):
                    name, name_start, name_end = text, start, position
                    if is_pair:
                        name, name_start, name_end = pair, 0, _join(text, last, last_end, start, position, pair)
                    slot = vocabulary.slot_at(group, name, name_start, name_end, grow)
                    if slot == FULL or 2 * (end - first) > len(filler.places):
                        return name_end - name_start if slot == FULL else _MORE_PLACES
                    end = filler.put(slot, value, code, first, end)
                if mode < WORDS:
                    break
                last, last_end = start, position
            position += 1
        rows.starts[t + 1] = end
        filler.row, filler.position = t + 1, position
        filler.missing += missing
    rows.width = 1 << vocabulary.bits if vocabulary.bits else vocabulary.features.count
    return _DONE
