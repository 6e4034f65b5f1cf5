"""A row holds each slot once, so the values of a feature that comes twice are added."""

import numpy as np

from winnow._jit import Array, compiled, inlined
from winnow._jit.words import at, wide
from winnow.learners.batch import Rows


def new_places(longest: int) -> Array:
    """A small hash table of where each slot of the present row lies. What earlier rows left in it counts as empty."""
    return np.full(max(2**12, 2 << int(longest).bit_length()), -1, np.int64)


@inlined
def place_of(slot: int, slots: Array, first: int, end: int, places: Array) -> int:
    """Where `slot` is in the row `slots[first:end]`. If it is not, the answer is `end`, and it must be put there."""
    cell = (slot * 0x9E3779B1 >> 16) & (len(places) - 1)
    while True:
        place = places[at(cell)]
        if not first <= place < end:
            places[at(cell)] = end
            return end
        if slots[at(place)] == slot:
            return place
        cell = (cell + 1) & (len(places) - 1)


def summed(rows: Rows) -> Rows:
    """Sparse rows with each slot at its first place only. The arrays of `rows` are reused."""
    _sum_in_place(rows, new_places(np.diff(rows.starts).max(initial=0)))
    return rows


@compiled
def _sum_in_place(rows: Rows, places: Array) -> None:
    slots, values, starts = rows.slots, rows.values, rows.starts
    end = start = starts[0]
    for t in range(1, len(starts)):
        first = end
        for i in range(start, starts[t]):
            place = place_of(wide(slots[at(i)]), slots, first, end, places)
            if place == end:
                slots[at(end)], values[at(end)] = slots[at(i)], values[at(i)]
                end += 1
            else:
                values[at(place)] += values[at(i)]
        start, starts[t] = starts[t], end
