"""The eigendecomposition of Θ − ρ·xxᵀ from that of Θ (Bunch, Nielsen and Sorensen 1978; Gu and Eisenstat 1994)."""

import math
from typing import Any

import numpy as np

from winnow._jit import Array, Struct, add, dot, four_dots, scratch, shared
from winnow.roots import find_root

_EPSILON = 2.0**-50


class RankOne(Struct):
    """Working space. Only one direction moves among those of a repeated eigenvalue, so those cost next to nothing."""

    #: Of each eigenvector: the earlier one that is turned into it so that x has nothing along that, or −1.
    partners: Array = scratch()
    cosines: Array = scratch()
    sines: Array = scratch()
    #: Of the `count` that move: their places, their eigenvalues, and √ρ times the coordinates of x.
    moving: Array = scratch()
    poles: Array = scratch()
    z: Array = scratch()
    #: Row i has the poles less the i-th new eigenvalue, and in the end that eigenvector in terms of the old ones.
    table: Array = scratch()
    order: Array = scratch()
    old: Array = scratch()
    new: Array = scratch()
    count: int = scratch(default=0)

    @classmethod
    def start(cls, n: int) -> "RankOne":
        (partners, moving, order), (cosines, sines, poles, z, old, new) = np.zeros((3, n), int), np.zeros((6, n))
        return cls(partners, cosines, sines, moving, poles, z, np.zeros((n + 3, n)), order, old, new)

    def subtract(self, values: Array, vectors: Array, z: Array) -> None:
        """Update rising eigenvalues and their eigenvectors, as columns. z is √ρ·x in their coordinates."""
        self.deflate(values, z)
        for i in range(self.count):
            values[self.moving[i]] = self.solve(i)
        self.find_eigenvectors()
        order = self.order
        for i in range(len(values)):  # They are nearly in order.
            j, value = i, values[i]
            while j > 0 and values[j - 1] > value:
                values[j], order[j], j = values[j - 1], order[j - 1], j - 1
            values[j], order[j] = value, i
        for i in range(len(vectors)):
            self.rotate(vectors[i])

    def deflate(self, values: Array, z: Array) -> None:
        length, count = math.sqrt(dot(z, z)), 0
        tolerance = _EPSILON * max(abs(values[0]), abs(values[-1]), length * length)
        for j in range(len(values)):
            along, self.partners[j] = z[j], -1
            if abs(along) * length <= tolerance:
                continue
            if count and values[j] - self.poles[count - 1] <= tolerance:
                count -= 1
                along = math.sqrt(z[j] * z[j] + self.z[count] * self.z[count])
                self.partners[j], self.cosines[j], self.sines[j] = (
                    self.moving[count],
                    z[j] / along,
                    self.z[count] / along,
                )
            self.moving[count], self.poles[count], self.z[count], count = j, values[j], along, count + 1
        self.count = count

    def solve(self, i: int) -> float:
        """The root of Σ z²/(pole − λ) = 1 just under pole i. Measuring from the nearer pole keeps its digits."""
        poles, z, gaps = self.poles[: self.count], self.z[: self.count], self.table[i, : self.count]
        origin, far = i, (poles[i - 1] - poles[i]) / 2 if i else -2 * dot(z, z)
        for j in range(len(gaps)):
            gaps[j] = poles[j] - poles[i]
        if i and _secular(far, (gaps, z)) < 0:
            origin, far = i - 1, -far
            for j in range(len(gaps)):
                gaps[j] = poles[j] - poles[origin]
        shift = find_root(_secular, (gaps, z), 0.0, -z[origin] * z[origin], far) or far
        for j in range(len(gaps)):
            gaps[j] -= shift
        return poles[origin] + shift

    def find_eigenvectors(self) -> None:
        """They are those of the z for which the roots are exact, and so are orthogonal however close the roots."""
        poles, z, products = self.poles[: self.count], self.z, self.new
        for j in range(len(poles)):
            products[j] = 1.0
        for i in range(len(poles)):
            gaps, pole = self.table[i], poles[i]
            for j in range(len(poles)):
                products[j] *= gaps[j] / (poles[j] - pole if j != i else 1.0)
        for j in range(len(poles)):
            z[j] = math.copysign(math.sqrt(abs(products[j])), z[j])
        for i in range(len(poles)):
            vector = self.table[i, : self.count]
            for j in range(len(vector)):
                vector[j] = z[j] / vector[j]
            scale = 1 / math.sqrt(dot(vector, vector))
            for j in range(len(vector)):
                vector[j] *= scale

    def rotate(self, row: Array) -> None:
        """Turn one coordinate of the old eigenvectors into that of the new."""
        table, moving, old, new = self.table, self.moving, self.old, self.new
        for j in range(len(row)):
            i, c, s = self.partners[j], self.cosines[j], self.sines[j]
            if i >= 0:
                row[i], row[j] = c * row[i] - s * row[j], s * row[i] + c * row[j]
        for i in range(self.count):
            old[i] = row[moving[i]]
        for j in range(len(row)):
            new[j] = row[j]
        for i in range(0, self.count, 4):
            products = four_dots(old[: self.count], table[i], table[i + 1], table[i + 2], table[i + 3])
            for k in range(min(self.count - i, 4)):
                new[moving[i + k]] = products[k]
        for j in range(len(row)):
            row[j] = new[self.order[j]]


@shared
def _secular(shift: float, context: Any) -> float:
    """shift·(Σ z²/(gap − shift) − 1), which is smooth near the pole at 0."""
    gaps, z = context
    total = -1.0
    for j in range(len(gaps)):
        total = add(total, z[j] * z[j] / (gaps[j] - shift))
    return shift * total
