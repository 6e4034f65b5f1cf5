"""The learners as river estimators, with the settings of their namesakes in `winnow`.

>>> from river import datasets, evaluate, metrics
>>> evaluate.progressive_val_score(datasets.Phishing(), AutoClassifier(), metrics.Accuracy()).get() > 0.88
True
"""

import functools
from typing import TYPE_CHECKING, Any

import winnow
from winnow.errors import import_extra
from winnow.features.encoder import Encoding
from winnow.learners import LEARNER_OF, kernel, mirror
from winnow.learners.auto import recipes as auto
from winnow.learners.auto_matrix import recipes as auto_matrix
from winnow.learners.base import Settings
from winnow.learners.linear import forward, threshold
from winnow.learners.matrix import recipes as matrix
from winnow.learners.pca import recipes as pca

if TYPE_CHECKING:
    from river import base
else:
    base = import_extra("river.base", "river")


def _sorted(x: dict[Any, Any]) -> dict[Any, Any]:
    """river asks that the order of the keys should not matter at all, and it moves some learners a little."""
    return {key: x[key] for key in sorted(x, key=str)}


class _Adapter(Settings):
    def __init_subclass__(cls, **options: Any) -> None:
        doc = cls.__doc__
        super().__init_subclass__(**options)
        if cls.__name__ in LEARNER_OF:
            cls.__doc__ = doc or f"`winnow.{cls.__name__}` as a river estimator, with the same settings."

    @functools.cached_property
    def estimator(self) -> Any:
        """The winnow estimator that does the work, for `weights_`, `winnow.save` and the like."""
        name = next(cls.__name__ for cls in type(self).__mro__ if cls.__name__ in LEARNER_OF)
        return getattr(winnow, name)(**self.settings())


class _Classifier(_Adapter, base.Classifier):
    @property
    def _multiclass(self) -> bool:
        return True

    def learn_one(self, x: dict[Any, Any], y: Any, w: float = 1.0) -> None:
        self.estimator.learn_one(_sorted(x), y, w)

    def predict_one(self, x: dict[Any, Any], **_: Any) -> Any:
        return self.estimator.predict_one(_sorted(x))

    def predict_proba_one(self, x: dict[Any, Any], **_: Any) -> dict[Any, float]:
        if (probabilities := getattr(self.estimator, "predict_proba_one", None)) is None:
            raise NotImplementedError(f"This {type(self).__name__} gives no probabilities.")
        return probabilities(_sorted(x))


class _Regressor(_Adapter, base.Regressor):
    def learn_one(self, x: dict[Any, Any], y: Any, w: float = 1.0) -> None:
        self.estimator.learn_one(_sorted(x), y, w)

    def predict_one(self, x: dict[Any, Any]) -> float:
        return self.estimator.predict_one(_sorted(x))


class _Encoding(Encoding):
    """river fails on a setting that is an empty tuple."""

    text: Any = None
    categorical: Any = None
    ignore: Any = None
    interactions: Any = None


class AutoClassifier(auto.AutoClassifier, _Encoding, _Classifier):
    pass


class AutoRegressor(auto.AutoRegressor, _Encoding, _Regressor):
    pass


class MirrorClassifier(mirror.MirrorClassifier, _Classifier):
    pass


class MirrorRegressor(mirror.MirrorRegressor, _Regressor):
    pass


class Perceptron(threshold.Perceptron, _Classifier):
    pass


class Winnow(threshold.Winnow, _Classifier):
    def _more_tags(self) -> set[str]:
        return {base.tags.POSITIVE_INPUT}


class NormalizedWinnow(threshold.NormalizedWinnow, _Classifier):
    pass


class BalancedWinnow(threshold.BalancedWinnow, _Classifier):
    pass


class ForwardRegressor(forward.ForwardRegressor, _Regressor):
    pass


class KernelClassifier(kernel.KernelClassifier, _Classifier):
    pass


class KernelRegressor(kernel.KernelRegressor, _Regressor):
    pass


class MatrixWinnow(matrix.MatrixWinnow, _Classifier):
    pass


class MatrixPerceptron(matrix.MatrixPerceptron, _Classifier):
    pass


class AutoMatrixClassifier(auto_matrix.AutoMatrixClassifier, _Classifier):
    pass


class OnlinePCA(pca.OnlinePCA, _Adapter, base.Transformer):
    def learn_one(self, x: dict[Any, Any]) -> None:
        self.estimator.learn_one(_sorted(x))

    def transform_one(self, x: dict[Any, Any]) -> dict[Any, float]:
        return dict(enumerate(self.estimator.transform_one(_sorted(x)).tolist()))
