"""A good comparator, found after the run. Any point of the domain gives a true bound, so it need not be the best."""

from collections.abc import Callable
from typing import Any

import numpy as np

from winnow._jit import Array
from winnow.certificates.design import Comparator, Design, inner

#: From activations (rows, outputs) to the total loss and its gradient.
Objective = Callable[[Array], tuple[float, Array]]


class Search:
    """Minimises loss(u) + strength·Δ(u, w₁) by L-BFGS.

    It moves the dual weights, which keeps u inside any geometry's domain with no constraints to state.
    """

    def __init__(self, design: Design, outputs: int, bias: float) -> None:
        self.design, self.bias, self.origin = design, bias, design.start()
        # Columns in large units get small steps, or the search would crawl in all the others.
        scales = np.append(design.scales(), bias)
        typical = np.quantile(scales[scales > 0], 0.1) if scales.any() else 1.0
        damping = typical / np.maximum(scales, typical)
        self.damping, self.intercept_damping = damping[:-1], bias * damping[-1]
        self.outputs, self.point = outputs, np.zeros(outputs * (self.origin.view(float).size + 1))

    def improve(self, objective: Objective, strength: float, iterations: int) -> Comparator:
        """Go on from the last point found."""
        from scipy.optimize import minimize

        iterations = self.design.affordable(iterations)
        with np.errstate(all="ignore"):
            first = self._evaluate(self.point, objective, strength, np.inf)[0]
            options = {"maxiter": iterations, "maxfun": 3 * iterations, "maxls": 50, "ftol": 1e-11, "gtol": 0.0}
            arguments = (objective, strength, first + abs(first) + 1)
            self.point = minimize(self._evaluate, self.point, arguments, "L-BFGS-B", jac=True, options=options).x
        return self._unpack(self.point)[1]

    def _unpack(self, point: Array) -> tuple[Array, Comparator]:
        moves = point[self.outputs :].view(self.origin.dtype).reshape(self.outputs, *self.origin.shape)
        duals = self.origin + moves * self.damping
        weights = np.array([self.design.weights(theta) for theta in duals])
        return duals, Comparator(weights, point[: self.outputs] * self.intercept_damping)

    def _evaluate(self, point: Array, objective: Objective, strength: float, wall: float) -> tuple[float, Array]:
        design, (duals, u) = self.design, self._unpack(point)
        value, errors = objective(design.scores(u))
        value += strength * (inner(u.weights, duals - self.origin) + inner(u.intercepts, u.intercepts) / 2)
        value -= strength * sum(design.geometry.conjugate(design.spectrum(theta)) for theta in duals)
        if not value < wall:  # The line search backs away from a finite wall, but not from overflow.
            return wall, np.zeros(len(point))
        slopes: list[Any] = [(errors.sum(axis=0) + strength * u.intercepts) * self.intercept_damping]
        for theta, error in zip(duals, errors.T, strict=True):
            gradient = design.combination(error) + strength * (theta - self.origin)
            # By the chain rule, multiply by the Hessian of F*.
            h = 1e-6 * min(np.abs(theta).max() + 1e-2, 100.0) / max(np.abs(gradient).max(), 1e-200)
            slope = (design.weights(theta + h * gradient) - design.weights(theta - h * gradient)) / (2 * h)
            slopes.append((slope * self.damping).ravel().view(float))
        return value, np.concatenate(slopes)
