"""Any scikit-learn classifier as the weak learner."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from winnow._jit import Array
from winnow.learners.batch import Rows


class Classifiers:
    """Fitted clones of `estimator`. One that takes no sample weights is fitted to a weighted resample."""

    def __init__(self, estimator: Any, seed: int) -> None:
        self.estimator, self.rng = estimator, np.random.default_rng(seed)
        self.fitted: list[Any] = []

    def trainer(self, X: Rows, labels: Array, classes: int, rows: Array) -> Callable[[Array], Array]:
        matrix = _matrix(X, X.width)[rows]

        def train(d: Array) -> Array:
            model = clone(self.estimator)
            unseeded = [
                key for key, value in model.get_params().items() if key.endswith("random_state") and value is None
            ]
            model.set_params(**dict.fromkeys(unseeded, int(self.rng.integers(2**31))))
            if has_fit_parameter(model, "sample_weight"):
                model.fit(matrix, labels, sample_weight=d * len(d))
            else:
                chosen = self.rng.choice(len(d), len(d), p=d)
                model.fit(matrix[chosen], labels[chosen])
            self.fitted.append(model)
            return model.predict(matrix)

        return train

    def truncate(self, count: int) -> None:
        del self.fitted[count:]

    def vote(self, X: Rows, votes: Array, scores: Array) -> None:
        for model, vote in zip(self.fitted, votes, strict=True):
            if len(X) and vote:
                scores[np.arange(len(X)), model.predict(_matrix(X, getattr(model, "n_features_in_", X.width)))] += vote


def _matrix(X: Rows, width: int) -> Any:
    if X.dense:
        return X.to_dense(width)
    matrix = X.to_scipy()
    matrix.resize((len(X), width))
    matrix.sort_indices()
    matrix.indices, matrix.indptr = matrix.indices.astype(np.int32), matrix.indptr.astype(np.int32)  # As trees need.
    return matrix
