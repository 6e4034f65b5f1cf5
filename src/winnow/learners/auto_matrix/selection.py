"""The few smallest of many numbers. It counts instead of sorting, so the processor has no branch to guess."""

import numpy as np

from winnow._jit import Array, Struct, inlined, scratch
from winnow._jit.vectors import below, load, minimum, splat, store, total
from winnow._jit.words import at


class Selector(Struct):
    """Working space for up to so many keys, of which so many are wanted."""

    picked: Array = scratch()
    minima: Array = scratch()

    @classmethod
    def start(cls, keys: int, wanted: int) -> "Selector":
        return cls(np.zeros(keys + 1, np.uint32), np.zeros(2 * wanted))

    def smallest(self, keys: Array, items: Array, count: int, best: Array) -> None:
        """Fill `best`, a multiple of 4 long, with the items of the smallest of the first `count` keys, and then −1.

        Of equal keys the earlier comes first. It overwrites `keys` and `items`, which need room for 2·len(best) more.
        """
        wanted, before = len(best), count + 1
        while 3 * wanted < count < before:
            before, count = count, self.narrow(keys, items, count, wanted)
        store(keys, count, splat(keys, np.inf, 8))
        for rank in range(wanted):
            best[rank] = -1
        for i in range(count):
            rank = _count_below(keys, count, keys[i])
            while rank < wanted and best[at(rank)] >= 0:
                rank += 1
            if rank < wanted:
                best[at(rank)] = items[i]

    def narrow(self, keys: Array, items: Array, count: int, wanted: int) -> int:
        """Drop most of the keys that cannot be wanted, and count the rest."""
        bar, picked, found, kept, ties = self.bar(keys, count, wanted), self.picked, 0, 0, 0
        for i in range(count):
            picked[at(found)] = i
            found += keys[i] <= bar
        for k in range(found):
            key = keys[picked[k]]
            keys[at(kept)], items[at(kept)] = key, items[picked[k]]
            ties += key == bar
            kept += (key < bar) | (ties <= wanted)
        return kept

    def bar(self, keys: Array, count: int, wanted: int) -> float:
        """A key that at least `wanted` do not exceed: deal the keys into piles, and rank the least of each."""
        minima, piles, bar = self.minima, 2 * wanted, -np.inf
        for i in range(piles):
            keys[at(count + i)] = np.inf
        for pile in range(0, piles, 8):
            least = splat(keys, np.inf, 8)
            for i in range(pile, count, piles):
                least = minimum(load(keys, i, 8), least)
            store(minima, pile, least)
        for i in range(piles):
            bar = max(bar, minima[i] if _count_below(minima, piles, minima[i]) < wanted else -np.inf)
        return bar


@inlined
def _count_below(keys: Array, count: int, key: float) -> int:
    found = splat(keys, 0.0, 8)
    for j in range(0, count, 8):
        found += below(load(keys, j, 8), key)
    return int(total(found))
