"""Weights for m × n instances: the simplex geometry on [[0, X], [Xᵀ, 0]], whose eigenvalues are ± singular values."""

import math

import numpy as np

from winnow._jit import Array
from winnow.geometry import Simplex
from winnow.learners.matrix.weights import MatrixWeights
from winnow.matrices import decompose


def _ratios(sigma: Array, shape: tuple[int, ...]) -> Array:
    """`singular_weights` over σ, which is a smooth function of σ²."""
    top, sigma = sigma.max(initial=0.0), np.maximum(sigma, 1e-300)
    rising, falling = np.exp(sigma - top), np.exp(-sigma - top)
    total = np.sum(rising + falling) + (sum(shape) - 2 * len(sigma)) * math.exp(-top)
    return -np.expm1(-2 * sigma) / sigma * rising / total


def singular_weights(sigma: Array, shape: tuple[int, ...]) -> Array:
    """The singular values of W from those of Θ, of which zeros may be left out: 2·sinh σ/(2·Σcosh σ + |m − n|)."""
    return sigma * _ratios(sigma, shape)


def weights_of(theta: Array, shape: tuple[int, ...]) -> Array:
    """W = Θ·g(ΘᵀΘ) with g = `_ratios`, which is faster than a singular value decomposition."""
    if len(theta) < theta.shape[1]:
        return weights_of(theta.T, shape).T
    peak = np.abs(theta).max(initial=1e-300)
    scaled = theta / peak
    squares, V = decompose(scaled.T @ scaled)
    return (theta @ V * _ratios(peak * np.sqrt(np.maximum(squares, 0.0)), shape)) @ V.T


class RectangularWeights(MatrixWeights):
    """`MatrixWeights` with singular values in place of eigenvalues."""

    def __init__(self, shape: tuple[int, ...]) -> None:
        super().__init__(Simplex(), shape)
        self.parts = 0

    def _starting_factors(self) -> None:
        """It has no use for any, and those of a wide matrix would be n × n."""

    def _compose(self, c: int) -> Array:
        return weights_of(self.theta[c], self.theta.shape[1:])

    def spectrum(self, c: int) -> tuple[Array, Array]:
        left, sigma, _ = np.linalg.svd(self.theta[c], full_matrices=False)
        return singular_weights(sigma, self.theta.shape[1:]), left

    def _whole(self, A: Array) -> Array:
        return A.copy()
