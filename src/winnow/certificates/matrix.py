"""Mistake bounds of the matrix learners (Warmuth 2007). They are the vector bounds, read on eigenvalues."""

import math
from typing import Any

import numpy as np

from winnow import matrices
from winnow._jit import Array
from winnow.certificates.certificate import Certificate
from winnow.certificates.design import Design, squared_sums
from winnow.certificates.mistakes import Case, normalized_bound, winnow_bound
from winnow.certificates.run import Run
from winnow.certificates.spectral import Pairs, Rectangular, Subspace, is_factor, symmetric_design
from winnow.errors import SettingError
from winnow.geometry import Entropy, Euclidean, Geometry, L1Ball, Simplex
from winnow.learners.batch import Space
from winnow.learners.kernels import Kernel, as_kernel
from winnow.learners.tuning import Tuning, checked_levels

# A comparator for dyads is sought within this many directions, and for a kernel among this many rows.
_DIRECTIONS = 64
_LANDMARKS = 512


def certify_matrix_winnow(run: Run, given: Any) -> Certificate:
    levels, rank, n = checked_levels(run.recipe.levels), run.recipe.rank, _dimension(run)
    if run.recipe.normalize:
        case = _case(run, _design(run, Simplex(), int(n), given), (levels[0] / rank, levels[1] / rank))
        return normalized_bound(case, None if given is None else _of_unit_trace(given, run.width, rank), _tuning(run))
    # Directions that no instance reaches keep their starting weight and affect nothing, so they need not count.
    n = int(min(n, len(run.y)) if run.recipe.kernel else run.width)
    design = _design(run, Entropy(n * math.exp(_member(run).descent.weights.origin)), n, given)
    return winnow_bound(_case(run, design, levels), given, _tuning(run), dyads=run.X.ndim == 2)


def certify_matrix_perceptron(run: Run, given: Any) -> Certificate:
    design = _design(run, Euclidean(), max(run.width, _DIRECTIONS), given)
    case, (rate, threshold) = _case(run, design, checked_levels(run.recipe.levels)), _tuning(run)
    case.certificate.terms["Frobenius radius of the instances"] = radius = design.radius()
    margin = min(case.levels[0] - threshold, threshold - case.levels[1])
    return case.conclude(given, rate, rate * margin - (rate * radius) ** 2 / 2)


def certify_rectangular(run: Run, given: Any) -> Certificate:
    X, margin = run.X, run.recipe.margin
    if X.ndim == 3:
        design = Rectangular(X, L1Ball(), sum(X.shape[1:]))
    else:
        X, (m, n) = run.table()[run.counted], _member(run).shape
        U, V = np.hsplit(X, [m]) if run.recipe.shape else [matrices.unit(X)] * 2
        design = Pairs(U, V, m + n)
    return normalized_bound(_case(run, design, (margin, -margin)), given, Tuning(_member(run).rate, 0.0))


def _case(run: Run, design: Design, levels: tuple[float, float]) -> Case:
    case = Case(run, design, levels)
    if run.recipe.budget and run.X.ndim == 2:
        updates = case.certificate.loss if case.outputs == 1 else len(run.y)
        case.certificate.assume("the budget drops no direction", run.recipe.budget >= min(updates, _dimension(run)))
    return case


def _member(run: Run) -> Any:
    return getattr(run.learner, "members", [run.learner])[0]


def _tuning(run: Run) -> Tuning:
    return Tuning(_member(run).rate, _member(run).descent.threshold)


def _kernel(recipe: Any) -> Kernel | None:
    return getattr(recipe, "kernel", None) and as_kernel(recipe.kernel, recipe.gamma, recipe.degree, recipe.coef0)


def _dimension(run: Run) -> float:
    n, kernel = (run.model.features.space or Space()).dimension(run.recipe.n_features), _kernel(run.recipe)
    return kernel.dimension(n) if kernel else n


def _design(run: Run, geometry: Geometry, n: int, given: Any) -> Design:
    X = run.X
    if kernel := _kernel(run.recipe):
        if given is not None:
            raise SettingError("With a kernel the comparator lives in the feature space. Leave it to be found.")
        Z = _kernel_coordinates(X, kernel)
        return Subspace(Z @ _leading_directions(Z, min(Z.shape[1], _DIRECTIONS)).T, geometry, n, None)
    if X.ndim == 3 or (run.width <= _DIRECTIONS if given is None else not is_factor(given, run.width)):
        return symmetric_design(X, geometry, n)
    if given is None:
        basis = _leading_directions(X, _DIRECTIONS)
    else:
        basis = np.linalg.qr(np.reshape(given, (-1, run.width)).T.astype(X.dtype)).Q.T
    return Subspace(_divided(X @ matrices.adjoint(basis), np.sqrt(squared_sums(X, axis=1))), geometry, n, basis)


def _leading_directions(X: Any, count: int) -> Array:
    """Orthonormal rows that roughly span the leading eigenvectors of the dyads' sum, by subspace iteration."""
    squares, columns = squared_sums(X, axis=1), np.random.default_rng(0).standard_normal((X.shape[1], count))
    for _ in range(3):
        columns = np.linalg.qr(X.T @ _divided((X @ columns.conj()).conj(), squares)).Q
    return columns.T


def _kernel_coordinates(X: Any, kernel: Kernel) -> Array:
    """The rows' unit vectors in the feature space, in an orthonormal basis for the span of some of them."""
    landmarks = X[:: -(-X.shape[0] // _LANDMARKS)]
    values, vectors = matrices.decompose(kernel(landmarks, landmarks))
    kept = values > 1e-8 * values[-1]
    return _divided(kernel(X, landmarks) @ (vectors[:, kept] / np.sqrt(values[kept])), np.sqrt(kernel.diagonal(X)))


def _divided(rows: Array, sizes: Array) -> Array:
    return rows / np.where(sizes > 0, sizes, 1.0)[:, None]


def _of_unit_trace(given: Any, n: int, rank: int) -> Array:
    """P/rank if given a projection P of that rank, as the normalised learner's comparators have trace 1."""
    given, factor = np.asarray(given), is_factor(given, n)
    traces = np.sum(np.abs(given) ** 2, axis=(-2, -1)) if factor else np.trace(np.atleast_2d(given), 0, -2, -1)
    return given / rank ** (0.5 if factor else 1) if np.allclose(traces, rank) else given
