"""The matrix estimators."""

from typing import Any, ClassVar

import numpy as np
from scipy import sparse
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from winnow._jit import Array
from winnow.errors import DataError
from winnow.estimators.base import Classifier, Estimator, Regressor
from winnow.features.examples import Examples
from winnow.features.screening import screen
from winnow.learners.arrays import padded
from winnow.learners.batch import Rows
from winnow.learners.matrix import recipes
from winnow.model import Model


class _Weighted(Estimator):
    """An estimator with a weight matrix."""

    _poor_score: ClassVar[bool] = True

    @property
    def coef_(self) -> Array:
        """W for a regressor, and (1 or classes, n, n) for a classifier. For rows it is formed only now, if it fits."""
        W = self._learner().matrices()
        return self._sign() * W[self._outputs()] if self.task == "classify" else W[0]

    def _outputs(self) -> list[int]:
        """The learner's outputs, in the order of the classes."""
        numbers = self._fitted().classes.ordered()[1]
        return list(numbers) if len(numbers) > 2 else [0]

    def _sign(self) -> int:
        """−1 if the learner's positive class, of two that were not declared, turned out to sort first."""
        return -1 if list(self._fitted().classes.ordered()[1]) == [1, 0] else 1


class _Subspace(ClassNamePrefixFeaturesOutMixin, TransformerMixin, _Weighted, Classifier):
    """A classifier that learns a subspace, or with more than two classes one for each.

    It lists only directions that its mistakes have touched. If they are too few, the rest are zeros.
    """

    @property
    def intercept_(self) -> Array:
        """Minus the threshold, so that `decision_function` is tr(coef_·X) + intercept_."""
        return np.full(len(self._outputs()), -self._sign() * self._learner().threshold)

    @property
    def eigenvalues_(self) -> Array:
        """The eigenvalues of W along `components_`, largest first."""
        count = self._count()
        return self._stacked([self._learner().spectrum(c)[:count] for c in self._outputs()], count)

    @property
    def components_(self) -> Array:
        """The leading eigenvectors of W, as (n_components, n), or (classes, n_components, n)."""
        count = self._count()
        return self._stacked([self._learner().components(c, count) for c in self._outputs()], count)

    def transform(self, X: Any) -> Array:
        """The coordinates of rows along `components_`, or the variances of matrices along them, class by class."""
        model, count = self._fitted(), self._count()
        instances, learner = screen(model.features.encode(X, grow=False), False)[0], self._learner()
        learner.check(instances, np.zeros(0))
        model.grow(learner, instances.width if isinstance(instances, Rows) else 0)
        parts = [learner.transform(instances, c, count) for c in self._outputs()]
        return np.hstack([padded(part, len(part), count) for part in parts])

    @property
    def _n_features_out(self) -> int:
        return self._count() * len(self._outputs())

    def _count(self) -> int:
        recipe: Any = self._fitted().recipe
        if count := recipe.n_components or getattr(recipe, "rank", None):
            return count
        learner = self._learner()
        return max(1, *(int(np.sum(learner.spectrum(c) >= learner.threshold)) for c in self._outputs()))

    @staticmethod
    def _stacked(arrays: list[Array], count: int) -> Array:
        stack = np.array([padded(a, count, *a.shape[1:]) for a in arrays])
        return stack if len(stack) > 1 else stack[0]


class MatrixWinnow(recipes.MatrixWinnow, _Subspace):
    pass


class MatrixPerceptron(recipes.MatrixPerceptron, _Subspace):
    pass


class MatrixEG(recipes.MatrixEG, _Weighted, Regressor):
    @property
    def eigenvalues_(self) -> Array:
        """The eigenvalues of `coef_` along `components_`, largest first."""
        return self._learner().spectrum(0)

    @property
    def components_(self) -> Array:
        """The eigenvectors of `coef_`, as rows. Directions that no row has touched may be left out."""
        return self._learner().components(0, len(self.eigenvalues_))


class RectangularWinnow(recipes.RectangularWinnow, _Weighted, Classifier):
    def learn_one(self, x: Any, y: Any = None, sample_weight: float = 1.0) -> None:
        """Learn one matrix, one row, or one pair (u, v)."""
        if _is_pair(x, 1):
            self.partial_fit(tuple(np.atleast_2d(*x)), [y], sample_weight=sample_weight)
        else:
            super().learn_one(x, y, sample_weight)

    def _trace_one(self, x: Any) -> Any:
        if not _is_pair(x, 1):
            return super()._trace_one(x)
        X = tuple(np.atleast_2d(*x))
        if (model := vars(self).get("model_")) is None:
            model = self._new_model()
            self._examples(model, X, [None], None, learn=True)
        return self._trace(X, model)

    def _examples(self, model: Model, X: Any, y: Any, sample_weight: Any, learn: bool) -> Examples:
        if _is_pair(X, 2):
            recipe: Any = model.recipe
            (count, m), (other_count, n) = map(np.shape, X)
            if recipe.shape is None and model.learner is None:
                recipe.shape = (m, n)
            if count != other_count or tuple(recipe.shape or ()) != (m, n):
                raise DataError(
                    f"U is {count} × {m} and V is {other_count} × {n}. They need the same number of rows, and the "
                    f"widths that the model began with, which has shape={recipe.shape}."
                )
            X = sparse.hstack(list(map(sparse.csr_array, X))) if any(map(sparse.issparse, X)) else np.hstack(X)
        return super()._examples(model, X, y, sample_weight, learn)


def _is_pair(X: Any, ndim: int) -> bool:
    return isinstance(X, tuple) and len(X) == 2 and all(np.ndim(side) == ndim for side in X)
