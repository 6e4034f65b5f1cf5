"""Subspace tracking with several memories at once, of which the one that has lately reconstructed best is used."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np

from winnow._jit import Array
from winnow.errors import ModelFileError, RowError
from winnow.learners.arrays import aligned_zeros, padded
from winnow.learners.base import State
from winnow.learners.bases import straightened, strongest
from winnow.learners.batch import Batch, Rows
from winnow.learners.pca.sketch import BLENDS, EXPERTS, RATES, Sketch, reconstruct, track
from winnow.learners.pca.subspace import Subspace, SubspaceLearner
from winnow.limits import require_memory
from winnow.matrices import eigendecomposition

_NO_ROWS = Batch(Rows.from_dense(np.zeros((0, 1))), np.zeros(0), np.zeros(0), np.zeros(0), np.zeros((0, 1)))
# From this many rows on, scoring them is worth working out the components.
_MANY = 256


class Tracker(SubspaceLearner):
    """Each row adds a direction to the basis. When that is full, it is cut back to the directions that matter."""

    saved = ("sketch",)
    batch_rows, scoring_rows = 2**11, 2**14

    def __init__(self, k: int, n: int | None) -> None:
        self.k, self.width = k, 0
        #: Spare directions let a rising one gather variance until it displaces one of the k.
        self.kept = k + max(k // 2, 10)
        room = self.kept + max(k // 2, 26)
        # Rows of a small fixed width never fill the basis. Whole vectors of 8 leave compiled loops no remainder.
        room = -(-min(room, (n or room) + 1) // 8) * 8
        require_memory(8 * 16 * room**2, f"Tracking {k:,} components", "Lower n_components.")
        self.sketch = Sketch.start(k, room)
        self.fixed_width = n is not None
        self.latest: tuple[tuple[int, int], Subspace] | None = None

    def grow(self, width: int, classes: int) -> None:
        sketch, self.width = self.sketch, max(self.width, width)
        if width > len(sketch.x):
            if not self.fixed_width:
                width = 1 << (width - 1).bit_length()
            what = f"A basis for {self.k:,} components of {width:,} features"
            require_memory(16 * len(sketch.basis) * width, what, "Lower n_components, or hash features with `bits`.")
            sketch.anchor, sketch.x = padded(sketch.anchor, width), aligned_zeros((width,))
            sketch.basis = padded(sketch.basis, len(sketch.basis), width)

    def run(self, batch: Batch, learn: bool) -> None:
        sketch = self.sketch
        if not learn and len(batch) >= _MANY:
            mean, components, *_ = self.subspace()
            done = reconstruct(batch, mean, np.ascontiguousarray(components), np.empty(self.width), np.empty(self.k))
        else:
            done = track(sketch, batch, 0, learn, False)
        while sketch.size == len(sketch.basis):
            self._compress(sketch.basis, sketch.means, sketch.covariances, sketch.frames)
            done = track(sketch, batch, done, learn, True)
        if done < len(batch):
            raise RowError(done, "the values are so large that their squares overflow")

    def _compress(self, basis: Array, means: Array, covariances: Array, frames: Array) -> None:
        """Take over the moments and frames given along `basis`, within their most important directions."""
        sketch = self.sketch
        # The slowest mean becomes the origin, so that it is never truncated.
        sketch.anchor += means[0] @ basis
        means = means - means[0]
        # More weight on the other experts would let passing noise push out the leader's spare directions.
        blend = 0.99 * BLENDS[sketch.leader()] + 0.01 * BLENDS.mean(axis=0)
        importance = (blend @ covariances.reshape(len(blend), -1)).reshape(len(basis), -1) + (means.T * blend) @ means
        top = strongest(importance, min(self.kept, len(sketch.basis) - 1, len(basis)))
        size, basis = len(top), top @ basis
        sketch.lost += np.einsum("rii->r", covariances)
        means, covariances, frames = means @ top.T, top @ covariances @ top.T, frames @ top.T
        sketch.lost -= np.einsum("rii->r", covariances)
        sketch.size, sketch.means[:], sketch.covariances[:], sketch.frames[:] = size, 0, 0, 0
        sketch.means[:, :size], sketch.frames[..., :size] = means, frames
        sketch.covariances[:, :size, :size] = covariances
        sketch.basis[:size] = basis if sketch.count // len(sketch.basis) % 8 else straightened(basis)

    def subspace(self) -> Subspace:
        key = self.sketch.count, self.width
        if self.latest is None or self.latest[0] != key:
            self.latest = key, self._leading_subspace()
        return self.latest[1]

    def _leading_subspace(self) -> Subspace:
        sketch, leader = self.sketch, self.sketch.leader()
        size, basis = sketch.size, sketch.basis[: sketch.size, : self.width]
        mean = sketch.anchor[: self.width] + BLENDS[leader] @ sketch.means[:, :size] @ basis
        covariance = np.tensordot(BLENDS[leader], sketch.covariances, 1)[:size, :size]
        subspace = Subspace.spanned(mean, sketch.frames[leader, :, :size], covariance, basis)
        return subspace._replace(total_variance=subspace.total_variance + float(BLENDS[leader] @ sketch.lost))

    def describe(self) -> dict[str, Any]:
        leader = self.sketch.leader()
        return super().describe() | {"shares": {name: float(i == leader) for i, name in enumerate(EXPERTS)}}

    def merge(self, others: Sequence[Self]) -> None:
        """Pool the moments of copies of this learner that each went on with rows of their own."""
        own = self.sketch
        if not (sketches := [other.sketch for other in others if other.sketch.count > own.count]):
            return
        gains = np.array([sketch.weight - own.weight for sketch in sketches]).clip(1e-300)
        total, origin = own.weight + gains.sum(), sketches[0].anchor.copy()
        # Moments that forget are averaged. Those of all rows are summed, less the surplus copies of the common past.
        shares = np.tile(np.append(gains / gains.sum(), 0.0)[:, None], len(RATES))
        shares[:, 0] = np.append(gains + own.weight, (1 - len(sketches)) * own.weight) / total
        sketches.append(own)
        spans = [np.vstack([sketch.basis[: sketch.size], sketch.anchor - origin]) for sketch in sketches]
        basis = np.linalg.qr(np.vstack(spans).T)[0].T
        means, covariances = [], []
        for sketch, span in zip(sketches, spans, strict=True):
            change, size = span @ basis.T, sketch.size
            means.append(sketch.means[:, :size] @ change[:-1] + change[-1])
            covariances.append(change[:-1].T @ sketch.covariances[:, :size, :size] @ change[:-1])
        mean = np.einsum("wr,wri->ri", shares, means)
        gaps = np.array(means) - mean
        covariance = np.einsum("wr,wrij->rij", shares, np.array(covariances) + gaps[..., None] * gaps[..., None, :])
        own.lost = np.einsum("wr,wr->r", shares, [sketch.lost for sketch in sketches])
        own.behind = shares[:, -1] @ [sketch.behind for sketch in sketches]
        own.typical_loss = shares[:, -1] @ [sketch.typical_loss for sketch in sketches]
        own.count += sum(sketch.count - own.count for sketch in sketches)
        own.anchor, own.weight = origin, total
        self._compress(basis, mean, covariance, eigendecomposition(np.tensordot(BLENDS, covariance, 1))[1][:, : self.k])
        track(own, _NO_ROWS, 0, False, True)

    def restore(self, state: State) -> None:
        super().restore(state)
        self.latest = None
        if not self.k <= self.sketch.size < len(self.sketch.basis) or self.sketch.count < 0:
            raise ModelFileError("The saved basis does not fit the learner.")
