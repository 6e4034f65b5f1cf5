"""Online PCA as a scikit-learn transformer."""

from typing import Any

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from winnow._jit import Array
from winnow.errors import DataError
from winnow.estimators.base import Estimator, _one_row
from winnow.features.screening import screen
from winnow.learners.pca import recipes
from winnow.learners.pca.capped import CappedPCA
from winnow.learners.pca.subspace import Subspace


class OnlinePCA(recipes.OnlinePCA, ClassNamePrefixFeaturesOutMixin, TransformerMixin, Estimator):
    def transform(self, X: Any) -> Array:
        """The coordinates of each row along `components_`, from `mean_`."""
        return self._coordinates(X)

    def transform_one(self, x: Any) -> Array:
        """The coordinates of one row, a dict or an array. They are zero before any learning."""
        return self._coordinates(_one_row(x))[0] if self.__sklearn_is_fitted__() else np.zeros(self.n_components)

    def inverse_transform(self, X: Any) -> Array:
        """The points of the subspace that have these coordinates."""
        subspace, X = self._subspace(), np.asarray(X, float)
        if X.shape[-1:] != (len(subspace.components),):
            raise DataError(f"Expected rows of {len(subspace.components)} coordinates, not an array of {X.shape}.")
        return X @ subspace.components + subspace.mean

    def score(self, X: Any, y: Any = None) -> float:
        """Minus the mean squared reconstruction error."""
        return -float(self.predict(X).mean())

    @property
    def components_(self) -> Array:
        """Orthonormal rows (n_components, features), by falling variance."""
        return self._subspace().components.copy()

    @property
    def mean_(self) -> Array:
        return self._subspace().mean.copy()

    @property
    def explained_variance_(self) -> Array:
        """The variance along each component, over the rows that the model remembers."""
        return self._subspace().variances.copy()

    @property
    def explained_variance_ratio_(self) -> Array:
        subspace = self._subspace()
        return subspace.variances / (subspace.total_variance or 1.0)

    @property
    def expected_loss_(self) -> float:
        """For the capped method, the total loss on the rows learned, averaged over its draws: what its bound is on."""
        return self._capped().expected_loss

    @property
    def density_(self) -> Array:
        """For the capped method, the density matrix W. A row's expected loss is (n − n_components)·xᵀWx."""
        return self._capped().density()

    @property
    def _n_features_out(self) -> int:
        return self._fitted().recipe.settings()["n_components"]

    def _subspace(self) -> Subspace:
        return self._learner().subspace()

    def _capped(self) -> CappedPCA:
        if not isinstance(learner := self._learner(), CappedPCA):
            raise AttributeError("Only method='capped' has a density matrix and an expected loss.")
        return learner

    def _coordinates(self, X: Any) -> Array:
        mean, components, *_ = self._subspace()
        rows = screen(self._examples(self._fitted(), X, None, None, learn=False).X, keep_missing=False)[0]
        if rows.dense:
            return (rows.to_dense(len(mean)) - mean) @ components.T
        return rows.replace(width=len(mean)).to_scipy() @ components.T - components @ mean
