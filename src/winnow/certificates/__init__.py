"""Relative loss bounds with numbers: a run's loss beside a comparator's, and what the theorems allow."""

import pkgutil
from collections.abc import Sequence
from typing import Any

from winnow.certificates.advice import Advice, advise
from winnow.certificates.certificate import Certificate
from winnow.certificates.run import Run
from winnow.features.examples import Examples
from winnow.learners.tuning import (
    gradient_rate,
    hedge_rate,
    noisy_winnow_tuning,
    small_loss_rate,
    square_loss_rate,
    winnow_tuning,
)
from winnow.model import Model

# The module and the function that certify each recipe.
_THEOREMS = {
    "MirrorClassifier": "descent:certify_descent",
    "MirrorRegressor": "descent:certify_descent",
    "Perceptron": "mistakes:certify_perceptron",
    "Winnow": "mistakes:certify_winnow",
    "NormalizedWinnow": "mistakes:certify_normalized",
    "BalancedWinnow": "mistakes:certify_normalized",
    "MatrixWinnow": "matrix:certify_matrix_winnow",
    "MatrixPerceptron": "matrix:certify_matrix_perceptron",
    "RectangularWinnow": "matrix:certify_rectangular",
    "MatrixEG": "descent:certify_descent",
    "ForwardRegressor": "forward:certify_forward",
    "Aggregator": "experts:certify_aggregator",
    "Portfolio": "experts:certify_portfolio",
    "DensityEstimator": "density:certify_density",
    "OnlinePCA": "pca:certify_pca",
    "AutoClassifier": "mixture:certify_mixture",
    "AutoRegressor": "mixture:certify_mixture",
}


def certify_examples(model: Model, examples: Sequence[Examples], comparator: Any = None) -> Certificate:
    """Train a fresh model on examples that its features have encoded, and certify that run.

    A classifier takes its classes from all the labels first. Without a comparator, a good one is found in hindsight.
    """
    run, name = Run(model, examples), type(model.recipe).__name__
    if name not in _THEOREMS:
        return run.without_bound(f"{name} has no relative loss bound.")
    return pkgutil.resolve_name(f"{__name__}.{_THEOREMS[name]}")(run, comparator)


__all__ = [
    "Advice",
    "Certificate",
    "advise",
    "certify_examples",
    "gradient_rate",
    "hedge_rate",
    "noisy_winnow_tuning",
    "small_loss_rate",
    "square_loss_rate",
    "winnow_tuning",
]
