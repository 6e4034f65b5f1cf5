"""The cosines of four queries with every remembered row, for one pass over the memory."""

import numpy as np

from winnow._jit import Array, Struct, prefetch, scratch
from winnow._jit.vectors import load, splat, store
from winnow.learners.arrays import aligned_zeros, padded

QUERIES, _TILE = 4, 16


class Cosines(Struct):
    """Each sum goes up the slots one term at a time, so it is the same to the bit whatever the other queries are."""

    tiles: Array = scratch()  # (room/16, width, 16): the remembered unit vectors, sixteen side by side.
    queries: Array = scratch()  # (width, 4)
    slots: Array = scratch()  # The first `size` are those where any query is not zero.
    table: Array = scratch()  # (4, room)
    spare: Array = scratch()
    size: int = scratch(default=0)

    @classmethod
    def of(cls, units: Array) -> "Cosines":
        room, width = -(-len(units) // _TILE) * _TILE, units.shape[1]
        tiles = aligned_zeros((room // _TILE, width, _TILE))
        tiles[...] = padded(units, room, width).reshape(len(tiles), _TILE, width).swapaxes(1, 2)
        return cls(
            tiles, np.zeros((width, QUERIES)), np.zeros(width + 1, np.uint32), np.zeros((QUERIES, room)), np.zeros(4)
        )

    def clear(self) -> None:
        for slot in self.slots[: self.size]:
            store(self.queries, QUERIES * slot, splat(self.queries, 0.0, 4))

    def ask(self, q: int, slots: Array, values: Array) -> None:
        for s in range(len(slots)):
            self.queries[slots[s], q] = values[s]

    def compare(self, count: int) -> None:
        """Fill in the table for the first `count` rows."""
        queries, size = self.queries, 0
        for j in range(len(queries)):
            self.slots[size] = j
            size += (queries[j, 0] != 0) | (queries[j, 1] != 0) | (queries[j, 2] != 0) | (queries[j, 3] != 0)
        self.size = size
        for i in range(0, count, _TILE):
            tile = self.tiles[i // _TILE]
            a = b = c = d = splat(tile, 0.0, 16)
            for j in self.slots[:size]:
                for line in range(0, _TILE, 8):  # Of the next tile.
                    prefetch(tile[0], tile.size + _TILE * j + line)
                rows = load(tile, _TILE * j, 16)
                a, b = a + rows * queries[j, 0], b + rows * queries[j, 1]
                c, d = c + rows * queries[j, 2], d + rows * queries[j, 3]
            for q, sums in enumerate((a, b, c, d)):
                store(self.table[q], i, sums)

    def put(self, i: int, j: int, value: float) -> None:
        """Set entry j of row i."""
        self.tiles[i // _TILE, j, i % _TILE] = value

    def compare_again(self, i: int, unit: Array) -> None:
        """For a row that has come since `compare`."""
        sums = splat(unit, 0.0, 4)
        for j in self.slots[: self.size]:
            sums += load(self.queries, QUERIES * j, 4) * unit[j]
        store(self.spare, 0, sums)
        for q in range(QUERIES):
            self.table[q, i] = self.spare[q]
