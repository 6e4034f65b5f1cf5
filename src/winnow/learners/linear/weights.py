"""Weight vectors in any geometry, at a cost that follows the non-zeros of each row."""

from typing import Any, ClassVar

import numpy as np

from winnow._jit import Array, Struct, add, compiled, dot, larger, prefetch, scratch, shared
from winnow.errors import LimitError, ModelFileError
from winnow.geometry import Geometry
from winnow.learners.arrays import aligned_zeros, with_outputs
from winnow.learners.base import State
from winnow.learners.batch import Rows

_EPSILON = 2.0**-52
# A running normaliser is summed afresh once its rounding errors could have reached this share of it.
_TOLERANCE = 1e-10
# A loop that stores and sums would leave its vector form, and round otherwise, if its arrays lay closer than this.
_SPARE = 64


class VectorWeights(Struct):
    """The `Weights` of `descent.py`, stored as θ = origin + scale·z so that zeros are the start and shrinking is free.

    `look` copies the row, and the dual weights that it touches, into `x` and `theta`. Only that and `move` know whether
    the row is dense or sparse.
    """

    geometry: Geometry
    n: int
    origin: float
    z: Array  # (outputs, capacity)
    scale: Array
    # Of a normalized geometry: the sum of all n terms, what they are relative to, and a bound on the sum's error.
    total: Array
    anchor: Array
    error: Array
    width: int = 0
    used: int = 0  # Features from here on have never moved.
    # The row in hand.
    x: Array = scratch(default=None)
    slots: Array = scratch(default=None)
    theta: Array = scratch(default=None)
    rest: Array = scratch(default=None)  # The part of `total` that is off the row.
    #: The weights that the row meets, as a factor and their unscaled values. They serve all dense rows of the width
    #: that is `kept`, until they move.
    unscaled: Array = scratch(default=None)
    factor: Array = scratch(default=None)
    kept: Array = scratch(default=None)
    count: int = 0
    dense: bool = False

    #: Every value of a row goes into its activation.
    trips: ClassVar[bool] = True

    @classmethod
    def start(cls, geometry: Geometry, n: int) -> "VectorWeights":
        geometry.require_compiles()
        origin = geometry.origin(n)
        first: State = {name: np.full(1, value) for name, value in _at_start(geometry, n).items()}
        return cls(geometry, n, origin, np.zeros((1, 0)), **first, **_room(1, 0))

    def look(self, X: Rows, t: int) -> None:
        slots, x = X.row(t)
        self.count, self.dense = len(x), X.dense
        for k in range(len(x)):
            self.x[k] = x[k]
        self.x[len(x)] = 0.0
        for k in range(len(slots)):
            self.slots[k] = slots[k]
        if len(self.z[0]) > 2**16 and t + 2 < len(X.starts):
            for slot in X.row(t + 1)[0]:
                prefetch(self.z[0], slot)
        X.prefetch(t)

    def gather(self, c: int) -> None:
        theta, z, scale, origin = self.theta[c], self.z[c], self.scale[c], self.origin
        if self.dense:
            for k in range(self.count):
                theta[k] = origin + scale * z[k]
        else:
            for k in range(self.count):
                theta[k] = origin + scale * z[self.slots[k]]

    def sums(self, c: int, s: float, anchor: float) -> tuple[float, float]:
        """The row's unscaled activation and its share of the normaliser, after a step s."""
        geometry, theta, x = self.geometry, self.theta[c], self.x
        activation = mass = 0.0
        for k in range(self.count):
            moved = theta[k] - s * x[k]
            activation = add(activation, geometry.unscaled(moved, anchor) * x[k])
            mass = add(mass, geometry.term(moved, anchor))
        return activation, mass

    def anchor_after(self, c: int, s: float) -> tuple[float, float]:
        """An anchor that suits the weights after a step s, and the factor that carries old sums to it."""
        if not self.geometry.normalized:
            return 0.0, 0.0
        theta, x = self.theta[c], self.x
        anchor = -np.inf if self.count == self.n else self.anchor[c]
        for k in range(self.count):
            anchor = larger(anchor, self.geometry.size(theta[k] - s * x[k]))
        return anchor, 0.0 if self.count == self.n else self.geometry.decay(self.anchor[c], anchor)

    def activation(self, c: int) -> float:
        if not self.dense or self.kept[c] != self.count:
            self.weigh(c)
        return dot(self.x[: self.count], self.unscaled[c]) * self.factor[c]

    def weigh(self, c: int) -> None:
        geometry, theta, unscaled, mass = self.geometry, self.theta[c], self.unscaled[c], 0.0
        self.gather(c)
        whole = self.count == self.n  # A row of all the features has the whole normaliser.
        if whole:
            anchor = self.anchor_after(c, 0.0)[0]
        else:
            self.catch_up(c)
            anchor = self.anchor[c]
        for k in range(self.count):
            unscaled[k], mass = geometry.unscaled(theta[k], anchor), add(mass, geometry.term(theta[k], anchor))
        self.rest[c] = 0.0 if whole else max(self.total[c] - mass, 0.0)
        self.factor[c] = geometry.factor(mass if whole else self.total[c], anchor)
        self.kept[c] = self.count if self.dense else -1

    def activation_after(self, c: int, s: float) -> float:
        anchor, decay = self.anchor_after(c, s)
        activation, mass = self.sums(c, s, anchor)
        return activation * self.geometry.factor(decay * self.rest[c] + mass, anchor)

    def curvature(self, c: int) -> float:
        count = self.count + (self.count < self.n)  # One zero stands for all the features off the row.
        self.theta[c, self.count] = self.origin
        return self.geometry.curvature(self.x[:count], self.theta[c, :count])

    def move(self, c: int, s: float) -> float:
        x, z = self.x, self.z[c]
        if self.geometry.ceiling < np.inf:
            s = within_domain(self.geometry, self.theta[c, : self.count], x, s)
        step, self.kept[c] = s * (1 / self.scale[c]), -1  # This division need not wait for s.
        if self.dense:
            for k in range(self.count):
                z[k] -= step * x[k]
        else:
            for k in range(self.count):
                z[self.slots[k]] -= step * x[k]
        if self.geometry.normalized:
            self.renormalize(c)
        return s

    def renormalize(self, c: int) -> None:
        """Bring the running total up to date with the row's new terms."""
        if self.count == self.n:  # The next row may well have no use for it.
            self.used, self.error[c] = self.n, np.inf
            return
        used = self.count
        for k in range(0 if self.dense else self.count):
            used = max(used, self.slots[k] + 1)
        self.used = max(self.used, used)
        self.gather(c)
        anchor, decay = self.anchor_after(c, 0.0)
        total = decay * self.rest[c] + self.sums(c, 0.0, anchor)[1]
        self.error[c] = decay * (self.error[c] + _EPSILON * self.total[c]) + _EPSILON * total
        self.total[c], self.anchor[c] = total, anchor
        self.catch_up(c)

    def catch_up(self, c: int) -> None:
        """Make `total` and `anchor` fit for use."""
        if self.geometry.normalized and self.error[c] > _TOLERANCE * self.total[c]:
            self.refresh(c)

    def refresh(self, c: int) -> None:
        """Sum the normaliser exactly."""
        geometry, z, scale, origin = self.geometry, self.z[c, : self.used], self.scale[c], self.origin
        unused = max(self.n - len(z), 0)
        anchor = geometry.size(origin) if unused else -np.inf
        for j in range(len(z)):
            anchor = larger(anchor, geometry.size(origin + scale * z[j]))
        total = unused * geometry.term(origin, anchor) if unused else 0.0
        for j in range(len(z)):
            total = add(total, geometry.term(origin + scale * z[j], anchor))
        self.total[c], self.anchor[c], self.error[c], self.kept[c] = total, anchor, 0.0, -1

    def shrink(self, c: int, ratio: float) -> None:
        self.scale[c], self.kept[c] = self.scale[c] * ratio, -1
        if self.geometry.normalized:
            self.refresh(c)
            self.weigh(c)

    def grow(self, width: int, outputs: int) -> None:
        first = _at_start(self.geometry, self.n)
        if width > self.n and first["total"] > 0:
            raise LimitError(
                f"There are more than n_features = {self.n:,} features. Raise it, or hash them with `bits`."
            )
        self.width = max(self.width, width)
        if width > self.z.shape[1]:
            z = aligned_zeros((len(self.z), -(-max(width, 2 * self.z.shape[1]) // 8) * 8))
            z[:, : self.z.shape[1]] = self.z
            self.z = z
        self.z = with_outputs(self.z, outputs)
        for name, value in first.items():
            setattr(self, name, with_outputs(getattr(self, name), outputs, value))
        if self.theta.shape != (outputs, self.z.shape[1] + _SPARE):
            for name, array in _room(*self.z.shape).items():
                setattr(self, name, array)

    def duals(self) -> Array:
        """θ, as (outputs, width)."""
        return self.origin + self.scale[:, None] * self.z[:, : self.width]

    def set_duals(self, theta: Array) -> None:
        self.z[:, : self.width] = (theta - self.origin) / self.scale[:, None]
        self.used, self.error[:] = self.width, np.inf if self.geometry.normalized else 0.0
        self.kept[:] = -1

    def coefficients(self) -> Array:
        self._catch_up_all()
        rows = zip(self.duals(), self.total, self.anchor, strict=True)
        return np.array([self.geometry.factor(total, a) * self.geometry.unscaled(theta, a) for theta, total, a in rows])

    def _catch_up_all(self) -> None:
        if np.isinf(self.error).any():
            _catch_up(self)

    def state(self) -> State:
        self._catch_up_all()
        per_output = {name: getattr(self, name) for name in ("scale", "total", "anchor", "error")}
        return {"z": self.z[:, : self.width], "used": self.used, **per_output}

    def restore(self, state: State) -> None:
        if not 0 <= state["used"] <= self.width:
            raise ModelFileError("The saved weights do not fit the learner.")
        self.z[:, : self.width], self.used, self.kept[:] = state["z"], state["used"], -1
        for name in ("scale", "total", "anchor", "error"):
            getattr(self, name)[:] = state[name]


def _room(outputs: int, capacity: int) -> dict[str, Any]:
    """For the row in hand."""
    length = capacity + _SPARE
    room = {name: aligned_zeros((outputs, length)) for name in ("theta", "unscaled")}
    room |= {"x": aligned_zeros((length,)), "slots": np.zeros(length, np.uint32), "kept": np.full(outputs, -1)}
    return room | {"rest": np.zeros(outputs), "factor": np.zeros(outputs)}


def _at_start(geometry: Geometry, n: int) -> dict[str, Any]:
    anchor = float(geometry.size(geometry.origin(n)))
    return {"scale": 1.0, "total": float(n * geometry.term(geometry.origin(n), anchor)), "anchor": anchor, "error": 0.0}


@shared
def within_domain(geometry: Geometry, theta: Array, x: Array, s: float) -> float:
    """s, or half of the step to the edge of the dual domain if θ − s·x would reach it."""
    reach = 0.0
    for k in range(len(theta)):
        reach = max(reach, -s * x[k] / (geometry.ceiling - theta[k]))
    return s if reach < 1 - 1e-12 else s / (2 * reach)


@compiled
def _catch_up(weights: VectorWeights) -> None:
    for c in range(len(weights.scale)):
        weights.catch_up(c)
