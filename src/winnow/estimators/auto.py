"""The default estimators. They take the settings of `Encoding`, and no others."""

from winnow.estimators.base import Classifier, Linear, Regressor
from winnow.features.encoder import Encoding
from winnow.learners.auto import recipes


class _Auto(Encoding, Linear):
    @property
    def lanes_(self) -> dict[str, float]:
        """The share of the prediction that each lane carries now."""
        return self._learner().describe()["shares"]


class AutoClassifier(recipes.AutoClassifier, _Auto, Classifier):
    pass


class AutoRegressor(recipes.AutoRegressor, _Auto, Regressor):
    pass
