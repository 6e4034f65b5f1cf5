"""Kernels, by name or the user's own: any function k(A, B) that gives the Gram matrix of two sets of rows."""

import math
import numbers
from collections.abc import Callable
from typing import Any

import numpy as np

from winnow._jit import Array, Part, exp
from winnow.errors import SettingError, choose, positive, whole

KERNELS = ("linear", "polynomial", "gaussian")
_ALIASES = {"poly": "polynomial", "rbf": "gaussian"}


class Kernel(Part):
    """A kernel on rows that are dense or SciPy sparse. The named ones depend only on a·b, ‖a‖² and ‖b‖²."""

    def of_products(self, products: Any, left: Any, right: Any) -> Any:
        """k(a, b), elementwise, from a·b, ‖a‖² and ‖b‖²."""
        return products

    def products(self, A: Any, B: Any, out: Array) -> Array:
        """Fill `out` with a·b, in a row for each row of A."""
        if isinstance(A, np.ndarray) and isinstance(B, np.ndarray):
            return np.matmul(A, B.T, out=out)
        out[...] = _dense(A @ B.T)
        return out

    def squares(self, A: Any) -> Array:
        """a·a for each row."""
        return squared_norms(A)

    def __call__(self, A: Any, B: Any) -> Array:
        """The Gram matrix."""
        products = self.products(A, B, np.empty((A.shape[0], B.shape[0])))
        return self.of_products(products, squared_norms(A)[:, None], squared_norms(B))

    def diagonal(self, A: Any) -> Array:
        """k(a, a) for each row."""
        squares = self.squares(A)
        return self.of_products(squares, squares, squares)

    def dimension(self, n: int) -> float:
        """The dimension of the feature space for rows of n features, or infinity if there is no telling."""
        return math.inf


class Linear(Kernel):
    """a·b."""

    def dimension(self, n: int) -> float:
        return n


class Polynomial(Kernel):
    """(gamma·a·b + coef0)^degree."""

    degree: int = 2
    gamma: float = 1.0
    coef0: float = 1.0

    def of_products(self, products: Any, left: Any, right: Any) -> Any:
        return (self.gamma * products + self.coef0) ** self.degree

    def dimension(self, n: int) -> float:
        count = math.comb(n + self.degree - (self.coef0 == 0), self.degree)
        return count if count < 2**1000 else math.inf


class Gaussian(Kernel):
    """exp(−gamma·‖a − b‖²)."""

    gamma: float = 1.0

    def of_products(self, products: Any, left: Any, right: Any) -> Any:
        return exp(-self.gamma * np.maximum(left + right - 2 * products, 0.0))


class Own(Kernel):
    """The user's function, with its answers checked. They are the products, in its own feature space."""

    function: Callable[[Any, Any], Any]

    def products(self, A: Any, B: Any, out: Array) -> Array:
        shape = (A.shape[0], B.shape[0])
        gram = np.asarray(_dense(self.function(A, B)), float) if all(shape) else np.zeros(shape)
        if gram.shape != shape or not np.isfinite(gram).all():
            raise SettingError(
                f"kernel(A, B) must return a finite Gram matrix, with a row for each row of A and a column for each "
                f"row of B. For {shape[0]} and {shape[1]} rows it returned {np.array2string(gram, threshold=6)}."
            )
        out[...] = gram
        return out

    def squares(self, A: Any) -> Array:
        blocks = (A[start : start + 32] for start in range(0, A.shape[0], 32))
        return np.concatenate([np.zeros(0), *(self(block, block).diagonal() for block in blocks)])


def as_kernel(kernel: Any, gamma: float = 1.0, degree: int = 2, coef0: float = 1.0) -> Kernel:
    """The kernel of that name with these settings, or the user's own function."""
    if callable(kernel):
        return kernel if isinstance(kernel, Kernel) else Own(kernel)
    name = choose("kernel", _ALIASES.get(str(kernel), kernel), KERNELS)
    if name == "linear":
        return Linear()
    if name == "gaussian":
        return Gaussian(positive("gamma", gamma))
    if not (isinstance(coef0, numbers.Real) and 0 <= float(coef0) < math.inf):
        raise SettingError(f"coef0 must be a number from 0, not {coef0!r}.")
    return Polynomial(whole("degree", degree), positive("gamma", gamma), float(coef0))


def squared_norms(A: Any) -> Array:
    """‖a‖² for each row."""
    return np.vecdot(A, A) if isinstance(A, np.ndarray) else np.ravel(A.multiply(A).sum(axis=1))


def _dense(A: Any) -> Any:
    return A.toarray() if hasattr(A, "toarray") else A
