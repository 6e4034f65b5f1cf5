"""The one loop that turns named numbers, categories and text into sparse rows, for tables and dicts alike."""

import re
from typing import NamedTuple

import numpy as np

from winnow._jit import Array, compiled, shared
from winnow._jit.words import at
from winnow.features.cells import joined
from winnow.features.sums import new_places, place_of
from winnow.features.vocabulary import FULL, Vocabulary
from winnow.learners.batch import Rows

#: What the text of a cell is: the name of one feature; the same, unless it is empty; or words.
NAME, VALUE, WORDS, WORD_PAIRS = range(4)

# Once other characters are blanked out, every byte past ASCII is part of a word.
_NOT_A_LETTER = re.compile(r"[^\x00-\x7f\w]")
_IN_WORD = np.array([byte > 127 or chr(byte).isalnum() or chr(byte) == "_" for byte in range(256)])
_NO_CODES = np.zeros(0, np.int64)
# The loop's progress: the next row, where its text begins, the NaNs left out so far, and the size of the name for
# which the vocabulary had no room, or -1 if the row was too long for its table of places.
_ROW, _POSITION, _MISSING, _WANTED = range(4)


def code(group: int, field: int, mode: int) -> int:
    """A cell's group in the vocabulary, its field for interactions and its mode, as one number."""
    return group << 32 | field << 2 | mode


def lowered(text: str) -> str:
    """Text as the loop needs it to find the lower-cased matches of `\\b\\w\\w+\\b`."""
    return text.lower() if text.isascii() else _NOT_A_LETTER.sub(" ", text.lower())


class Cells(NamedTuple):
    """Row t has the cells from `starts[t]` to `starts[t + 1]`. A feature gets the value of its cell."""

    texts: list[str]
    codes: Array
    values: Array
    starts: Array
    missing: int = 0


def fill(
    vocabulary: Vocabulary,
    cells: Cells,
    grow: bool,
    keep_zeros: bool,
    numbers: Array | None = None,
    number_codes: Array = _NO_CODES,
) -> tuple[Rows, Array, int]:
    """Sparse rows, the field of each of their values, and the count of missing values that are left out of them.

    Each row begins with its `numbers`, whose codes have a slot in place of a group.
    """
    count = len(cells.starts) - 1
    numbers = np.empty((count, 0)) if numbers is None else numbers
    text = bytearray(joined(cells.texts, "\0").encode(errors="surrogatepass")) + bytes(9)
    words = len(text) // 3 if len(text) < 2**12 or (cells.codes & WORDS).any() else 0
    size = numbers.size + len(cells.codes) + 2 * words
    out = np.empty(size), np.empty(size, np.uint32), np.empty(size, np.int32), np.zeros(count + 1, np.int64)
    arrays = np.frombuffer(text, np.uint8), cells.codes, cells.values, cells.starts, numbers, number_codes, *out
    places, pair, progress = new_places(len(number_codes)), np.empty(len(text), np.uint8), np.zeros(4, np.int64)
    while not _fill(vocabulary, *arrays, places, pair, grow, keep_zeros, progress):
        if progress[_WANTED] < 0:
            places = new_places(len(places))
        else:
            vocabulary.reserve(1, int(progress[_WANTED]))
    values, slots, fields, starts = out
    end = starts[-1]
    return Rows(values[:end], slots[:end], starts, len(vocabulary)), fields, cells.missing + int(progress[_MISSING])


@shared
def _put(
    slot: int, value: float, code: int, values: Array, slots: Array, fields: Array, first: int, end: int, places: Array
) -> int:
    """Add a value to the row from `first` to `end`, and give its new end."""
    if slot < 0:
        return end
    place = place_of(slot, slots, first, end, places)
    if place < end:
        values[at(place)] += value
        return end
    slots[at(end)], values[at(end)], fields[at(end)] = slot, value, (code & 0xFFFFFFFF) >> 2
    return end + 1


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


@compiled
def _fill(
    vocabulary: Vocabulary,
    text: Array,
    codes: Array,
    cell_values: Array,
    cell_starts: Array,
    numbers: Array,
    number_codes: Array,
    values: Array,
    slots: Array,
    fields: Array,
    starts: Array,
    places: Array,
    pair: Array,
    grow: bool,
    keep_zeros: bool,
    progress: Array,
) -> bool:
    """Go on from `progress`. False if it stopped for want of room, in which case the row is done again."""
    position = progress[_POSITION]
    for t in range(progress[_ROW], len(starts) - 1):
        first = end = starts[t]
        missing = 0
        for j in range(len(number_codes)):
            if vocabulary.bits and np.isnan(numbers[t, j]):  # It would spoil any feature that shares its slot.
                missing += 1
            elif keep_zeros | (numbers[t, j] != 0):
                end = _put(
                    number_codes[j] >> 32, numbers[t, j], number_codes[j], values, slots, fields, first, end, places
                )
        for cell in range(cell_starts[t], cell_starts[t + 1]):
            code, value = codes[cell], cell_values[cell]
            group, mode, start = code >> 32, code & 3, position
            last = last_end = -1
            while True:
                if mode >= WORDS:
                    start, position = _next_word(text, position)
                else:
                    while text[at(position)] != 0:
                        position += 1
                if start == position and mode != NAME:
                    break
                for is_pair in range(1 + (mode == WORD_PAIRS and last >= 0)):
                    name, name_start, name_end = text, start, position
                    if is_pair:
                        name, name_start, name_end = pair, 0, _join(text, last, last_end, start, position, pair)
                    slot = vocabulary.slot_at(group, name, name_start, name_end, grow)
                    if slot == FULL or 2 * (end - first) > len(places):
                        progress[_WANTED] = name_end - name_start if slot == FULL else -1
                        return False
                    if keep_zeros | (value != 0):
                        end = _put(slot, value, code, values, slots, fields, first, end, places)
                if mode < WORDS:
                    break
                last, last_end = start, position
            position += 1
        starts[t + 1] = end
        progress[_ROW], progress[_POSITION] = t + 1, position
        progress[_MISSING] += missing
    return True
