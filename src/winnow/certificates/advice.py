"""Which geometry suits a data set, by the products of norms in the square-loss bounds."""

import dataclasses
import math
from typing import Any

import numpy as np

from winnow._jit import Array
from winnow.certificates.design import squared_sums
from winnow.errors import DataError
from winnow.features.arrays import as_instances
from winnow.features.labels import Classes
from winnow.features.screening import screen
from winnow.geometry import Euclidean, Geometry, L1Ball, PNorm, Simplex
from winnow.learners.batch import Rows
from winnow.learners.tuning import square_loss_rate


@dataclasses.dataclass
class Advice:
    """Settings for `MirrorRegressor(geometry, learning_rate=learning_rate, fit_intercept=False)`, and the reasons."""

    geometry: Geometry
    learning_rate: float
    #: Each geometry's bound on the total square loss at its best rate: L + 2√(L·BD) + BD for a comparator's loss L.
    bounds: dict[str, float]
    #: 2BD, the product of norms: ‖x‖₂²‖u‖₂² for gradient descent, and 2‖x‖∞²‖u‖₁²·ln 2n for EG±.
    products: dict[str, float]

    @property
    def best(self) -> str:
        """The name of the geometry with the least bound."""
        return min(self.bounds, key=self.bounds.__getitem__)

    def __str__(self) -> str:
        lines = [f"Use {self.geometry!r} with learning_rate={self.learning_rate:.4g}."]
        lines.append(f"  {'geometry':10}{'product of norms':>18}{'loss at most':>15}")
        lines += [f"  {name:10}{self.products[name]:18.4g}{bound:15.4g}" for name, bound in self.bounds.items()]
        return "\n".join(lines)


def advise(X: Any, y: Any, comparator: Any = None) -> Advice:
    """Compare the geometries' bounds on these rows. Two classes count as the targets ±1.

    Gradient descent suits sparse rows and dense weights, and the entropic geometries suit dense rows and sparse
    weights (Kivinen, Warmuth and Auer 1997). Without a comparator, each geometry is judged with the best for it among
    the least-squares fits on all the features and on the 1, 2, 4... that matter most.

    >>> from winnow.datasets import hadamard
    >>> advise(*hadamard(256)).best, advise(*hadamard(256, rotated=True)).best
    ('simplex', 'euclidean')
    """
    X, y = _checked(X, y)
    n = X.shape[1]
    if comparator is not None and np.shape(comparator) != (n,):
        raise DataError(f"The comparator should have shape {(n,)}, not {np.shape(comparator)}.")
    magnitudes, p = abs(X), max(2 * math.log(n), 2.0)
    peak = float(magnitudes.max())
    spans = X.max(axis=1) - X.min(axis=1)
    curvatures = {
        "euclidean": squared_sums(X, axis=1).max(),
        "simplex": float(spans.max()) ** 2 / 4,
        "l1_ball": peak**2,
        "pnorm": (p - 1) * peak**2 * ((magnitudes / peak) ** p).sum(axis=1).max() ** (2 / p),
    }
    options = []
    for u in _fits(X, y) if comparator is None else [np.asarray(comparator, float)]:
        loss, total = float(np.sum((X @ u - y) ** 2)) / 2, float(np.abs(u).sum())
        if not total > 0:
            raise DataError("The best linear fit is zero, so no geometry suits these rows better than another.")
        sizes: dict[str, tuple[Geometry, float, float]] = {
            "euclidean": (Euclidean(), 1.0, Euclidean().potential(u)),
            "simplex": (Simplex(total), total, total * math.log(max(n, 2))),
            "l1_ball": (L1Ball(total), total**2, math.log(2 * n)),
            "pnorm": (PNorm(p), 1.0, PNorm(p).potential(u)),
        }
        for name, (geometry, factor, D) in sizes.items():
            B = float(factor * curvatures[name])
            if B > 0 and (name != "simplex" or u.min() >= -1e-12 * total):
                bound = (math.sqrt(loss) + math.sqrt(B * D)) ** 2
                options.append((bound, name, 2 * B * D, geometry, square_loss_rate(B, D, loss)))
    options.sort(key=lambda option: option[0])
    best = {option[1]: option for option in reversed(options)}
    order = list(dict.fromkeys(option[1] for option in options))
    return Advice(*options[0][3:], {name: best[name][0] for name in order}, {name: best[name][2] for name in order})


def _checked(X: Any, y: Any) -> tuple[Any, Array]:
    rows, y = as_instances(X), np.asarray(y)
    if not isinstance(rows, Rows) or y.shape != (len(rows),):
        raise DataError("Advice needs real rows X and one target in y for each.")
    rows = screen(rows, keep_missing=False)[0]
    if not rows.stored().any():
        raise DataError("Advice needs some entry of X that is not zero.")
    classes = Classes()
    if y.dtype.kind != "f" and len(labels := set(y.tolist())) == 2:
        classes.declare(labels)
        y = 2 * classes.encode(y)[0] - 1
    if y.dtype.kind not in "biuf" or not np.isfinite(y).all():
        raise DataError("Advice needs finite targets, or two classes.")
    return rows.to_dense() if rows.dense else rows.to_scipy(), y.astype(float)


def _fits(X: Any, y: Array) -> list[Array]:
    """Least-squares fits on ever more features, each time adding those most aligned with what is left to explain."""
    from scipy.sparse.linalg import lsmr

    n, lengths = X.shape[1], np.sqrt(squared_sums(X, axis=0))
    fits, chosen, residual = list[Array](), np.zeros(n, bool), y
    while not chosen.all():
        merit = np.where(chosen, np.inf, np.abs(residual @ X) / np.where(lengths > 0, lengths, 1.0))
        chosen[np.argsort(-merit)[: 2 ** len(fits)]] = True
        u = np.zeros(n)
        u[chosen] = lsmr(X[:, chosen], y, atol=1e-10, btol=1e-10, maxiter=100)[0]
        fits.append(u)
        residual = y - X @ u
    return fits
