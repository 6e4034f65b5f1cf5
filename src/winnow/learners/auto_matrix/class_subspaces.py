"""One soft subspace and one centre for each class, which sum up all its rows."""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np

from winnow._jit import Array, Struct, add, scratch
from winnow.learners.arrays import pad_fields, padded
from winnow.learners.auto_matrix.algebra import principal_rows, products

RANK = 24
#: A class takes in its new rows when they are three times the old ones, or this many.
BLOCK = 64
#: The rows of a class count for no more than this many, so that new ones always move it.
HORIZON = 2000.0


class ClassSubspaces(Struct):
    """The top of each class's density matrix, which is the mean of the dyads of its rows."""

    table: Array  # (width, classes × (rank + 1)): for each class its eigenvectors, then its centre.
    spectra: Array  # (classes, rank)
    centre_norms: Array  # (classes,), squared.
    weights: Array  # (classes,)
    #: How many of each class's rows have been taken in, and the time of the last.
    taken: Array
    times: Array
    along: Array = scratch()

    @classmethod
    def start(cls, n: int | None) -> "ClassSubspaces":
        rank = min(n or RANK, RANK)
        return cls(np.zeros((0, 0)), np.zeros((0, rank)), *np.zeros((5, 0)))

    def grow(self, width: int, classes: int) -> None:
        rank = self.spectra.shape[1]
        self.table, self.along = padded(self.table, width, classes * (rank + 1)), np.zeros(classes * (rank + 1))
        self.spectra = padded(self.spectra, classes, rank)
        pad_fields(self, "centre_norms weights taken times", classes)

    def is_due(self, label: int, seen: float) -> bool:
        return seen - self.taken[label] >= min(3 * self.taken[label], BLOCK)

    def measure(self, slots: Array, values: Array, length: float, gaps: Array) -> None:
        """Fill four columns with how badly each class fits the query.

        They are what is left outside a sharp and a soft version of its subspace, the reciprocal of its variance along
        the query, and the squared distance from its centre.
        """
        rank = self.spectra.shape[1]
        products(self.table, slots, values, self.along)
        for c in range(len(gaps)):
            along, spectrum = self.along[c * (rank + 1) :], self.spectra[c]
            # Data far from the origin has nearly all its variance in one direction, which says nothing of the rest.
            ridge = max(1 - spectrum[0], 1e-12) / 200
            sharp, soft, variance = 1.0, 1.0, 1e-6
            for i in range(rank):
                part = along[i] * along[i] * spectrum[i]
                sharp = add(sharp, -part / (spectrum[i] + ridge))
                soft, variance = add(soft, -part / (spectrum[i] + 16 * ridge)), add(variance, part)
            gaps[c, 0], gaps[c, 1], gaps[c, 2] = sharp, soft, 1 / variance
            gaps[c, 3] = length * (length - 2 * along[rank]) + self.centre_norms[c]

    def take_in(self, label: int, units: Array, lengths: Array, weights: Array) -> None:
        """Add rows to a class."""
        factor, centre = self._moments(label)
        old = min(float(self.weights[label]), HORIZON)
        total = old + weights.sum() + 1e-300
        # The direction of a far outlier is harmless, but its length would carry the centre away.
        lengths = np.minimum(lengths, 100 * np.sort(lengths)[(len(lengths) - 1) // 2])
        factor = np.concatenate([factor * math.sqrt(old / total), units * np.sqrt(weights / total)[:, None]])
        self._set(label, factor, (old * centre + (weights * lengths) @ units) / total)
        self.weights[label] = total

    def merge(self, others: Sequence[Self], scales: Sequence[float]) -> None:
        """Average the density matrices and centres. The others' lengths are to be multiplied by `scales`."""
        for label in range(len(self.weights)):
            weights = np.array([other.weights[label] for other in others])
            if weights.any():
                shares = weights / weights.sum()
                factors, centres = zip(*(other._moments(label) for other in others), strict=True)
                factor = np.concatenate([f * math.sqrt(share) for f, share in zip(factors, shares, strict=True)])
                self._set(label, factor, (shares * scales) @ centres)
                self.weights[label] += np.maximum(weights - self.weights[label], 0).sum()

    def _columns(self, label: int) -> Array:
        size = self.spectra.shape[1] + 1
        return self.table[:, label * size : (label + 1) * size].T

    def _moments(self, label: int) -> tuple[Array, Array]:
        """A matrix F for which FᵀF is the density matrix, and the centre."""
        columns, rank = self._columns(label), np.count_nonzero(self.spectra[label])
        return columns[:rank] * np.sqrt(self.spectra[label, :rank, None]), columns[-1]

    def _set(self, label: int, factor: Array, centre: Array) -> None:
        values, vectors = principal_rows(factor, self.spectra.shape[1], roughly=True)
        columns, self.spectra[label] = self._columns(label), 0.0
        columns[: len(values)], self.spectra[label, : len(values)] = vectors, values
        columns[-1], self.centre_norms[label] = centre, centre @ centre
