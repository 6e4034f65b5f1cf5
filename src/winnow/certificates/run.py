"""One pass of a fresh model, kept whole so that a theorem can be checked on it."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from winnow._jit import Array
from winnow.certificates.certificate import Certificate
from winnow.errors import DataError
from winnow.features.examples import Examples
from winnow.features.labels import factorize
from winnow.features.screening import screen
from winnow.learners.batch import Rows
from winnow.limits import require_memory
from winnow.model import Model
from winnow.trace import Trace


class Run:
    """The model learns when `trace` is first asked for. Arrays cover the rows with a label and some weight."""

    def __init__(self, model: Model, examples: Sequence[Examples]) -> None:
        self.model, self.examples = model, [part for part in examples if len(part)]
        if model.rows or not self.examples:
            raise DataError("A certificate needs a model that has learned nothing yet, and at least one row.")
        if model.recipe.task == "classify":
            labels = (factorize(part.labels)[0] for part in self.examples if part.labels is not None)
            model.classes.declare(label for distinct in labels for label in distinct)
        self.width = max(part.X.width if isinstance(part.X, Rows) else part.X.shape[-1] for part in self.examples)
        self.recipe: Any = model.recipe
        self.learner: Any = model.start()
        model.grow(self.learner, self.width)
        model.learner, model.width = self.learner, self.width

    @functools.cached_property
    def trace(self) -> Trace:
        return Trace.join([trace for part in self.examples for trace in self.model.run(part, learn=True)])

    @functools.cached_property
    def counted(self) -> Any:
        """An index of the rows that count."""
        counts = ~np.isnan(self.trace.targets) & (self.trace.weights > 0)
        if not counts.any():
            raise DataError("A certificate needs at least one row with a label and a positive weight.")
        return slice(None) if counts.all() else np.flatnonzero(counts)

    @property
    def y(self) -> Array:
        """The targets, or the numbers of the classes."""
        return self.trace.targets[self.counted]

    @property
    def weights(self) -> Array:
        return self.trace.weights[self.counted]

    @property
    def losses(self) -> Array:
        return self.trace.losses[self.counted]

    @functools.cached_property
    def base(self) -> Array:
        offsets = [np.zeros(len(part)) if part.base is None else part.base for part in self.examples]
        return np.concatenate(offsets)[self.counted]

    @functools.cached_property
    def X(self) -> Any:
        counted = self.counted  # The model refuses bad rows first, and says where they are.
        return self.instances()[counted]

    def instances(self) -> Any:
        """All the rows as the learner saw them: an array, or a SciPy matrix if any were sparse."""
        from scipy import sparse

        parts = [screen(part.X, self.recipe.keeps_missing)[0] for part in self.examples]
        if isinstance(parts[0], Rows) and not all(rows.dense for rows in parts):
            blocks = [rows.to_scipy() for rows in parts]
            for block in blocks:
                block.resize(block.shape[0], self.width)
            return sparse.vstack(blocks, "csr")
        blocks = [rows.to_dense(self.width) if isinstance(rows, Rows) else rows for rows in parts]
        return blocks[0] if len(blocks) == 1 else np.concatenate(blocks)

    def table(self, absent: float = 0.0) -> Array:
        """All the rows as a dense array, with `absent` for what a sparse row leaves out."""
        require_memory(64 * sum(map(len, self.examples)) * self.width, "This certificate", "Use fewer rows.")
        X = self.instances()
        if isinstance(X, np.ndarray):
            return X
        table, entries = np.full(X.shape, absent), X.tocoo()
        table[entries.coords] = entries.data
        return table

    def certificate(self) -> Certificate:
        """One that holds the trace's total loss, and no claim yet."""
        return Certificate(float(self.weights @ self.losses))

    def assume_unweighted(self, certificate: Certificate) -> bool:
        return certificate.assume("every sample weight is 0 or 1", (self.weights == 1).all())

    def without_bound(self, reason: str) -> Certificate:
        certificate = self.certificate()
        certificate.notes.append(reason)
        return certificate
