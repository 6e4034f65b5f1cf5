"""Rows as arrays or SciPy matrices, and the units in which a Gaussian kernel measures them."""

from typing import Any

import numpy as np

from winnow._jit import Array
from winnow.learners.kernels import Linear, squared_norms

# The kernel falls to 1/e at the distance within which this share of pairs lie. That suits the rows' true dimension.
_NEAR = 0.1


def as_sparse(rows: Any, width: int) -> Any:
    from scipy.sparse import csr_array

    rows = csr_array(rows)
    return csr_array((rows.data, rows.indices, rows.indptr), (rows.shape[0], width))


def rescaled(rows: Any, centre: Array, factors: Array) -> Any:
    """Centring changes no distance, and only saves them from cancellation. Sparse rows go without."""
    if isinstance(rows, np.ndarray):
        return (rows - centre) * factors
    return type(rows)((rows.data * factors[rows.indices], rows.indices, rows.indptr), rows.shape)


def units(rows: Any) -> tuple[Array, Array]:
    """A centre, and factors that give each column the same range and near neighbours a distance of 1."""
    whole, half = _ranges(rows), np.minimum(_ranges(rows[::2]), _ranges(rows[1::2]))
    ranges = np.where((half > 0) & (whole > 1000 * half), half, whole)  # An outlier is in one half only.
    factors = np.divide(1.0, ranges, out=np.zeros(len(ranges)), where=ranges > 1e-300)
    sample = rows[:: -(-rows.shape[0] // 256)]
    centre = np.median(sample, axis=0) if isinstance(rows, np.ndarray) else np.zeros(len(ranges))
    sample = rescaled(sample, centre, factors)
    sizes = np.add.outer(*[squared_norms(sample)] * 2)
    distances = sizes - 2 * Linear()(sample, sample)
    distinct = distances[distances > 1e-9 * (1 + sizes)]
    return centre, factors / np.sqrt(np.quantile(distinct, _NEAR)) if distinct.size else factors


def _ranges(rows: Any) -> Array:
    ranges = rows.max(axis=0) - rows.min(axis=0)
    return ranges if isinstance(ranges, np.ndarray) else ranges.toarray().ravel()
