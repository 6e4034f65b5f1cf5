"""The learners by name. Nothing is imported until a recipe is asked for."""

import importlib
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from winnow.learners.base import Recipe

#: The name on the command line, the module under `winnow.learners`, and a recipe for each task that it can do.
CATALOG: dict[str, tuple[str, ...]] = {
    "auto": ("auto.recipes", "AutoClassifier", "AutoRegressor"),
    "mirror": ("mirror", "MirrorClassifier", "MirrorRegressor"),
    "perceptron": ("linear.threshold", "Perceptron"),
    "winnow": ("linear.threshold", "Winnow"),
    "normalized-winnow": ("linear.threshold", "NormalizedWinnow"),
    "balanced-winnow": ("linear.threshold", "BalancedWinnow"),
    "forward": ("linear.forward", "ForwardRegressor"),
    "kernel": ("kernel", "KernelClassifier", "KernelRegressor"),
    "matrix-winnow": ("matrix.recipes", "MatrixWinnow"),
    "matrix-perceptron": ("matrix.recipes", "MatrixPerceptron"),
    "rectangular-winnow": ("matrix.recipes", "RectangularWinnow"),
    "matrix-eg": ("matrix.recipes", "MatrixEG"),
    "auto-matrix": ("auto_matrix.recipes", "AutoMatrixClassifier"),
    "online-pca": ("pca.recipes", "OnlinePCA"),
    "aggregator": ("experts.recipes", "Aggregator"),
    "portfolio": ("experts.recipes", "Portfolio"),
    "adaboost": ("boosting", "AdaBoost"),
    "density": ("density", "DensityEstimator"),
}

#: The command-line name of each recipe.
LEARNER_OF = {recipe: name for name, (_, *recipes) in CATALOG.items() for recipe in recipes}


def recipe_class(name: str) -> "type[Recipe]":
    """The recipe that is called, like its estimator, by this name."""
    module = CATALOG[LEARNER_OF[name]][0]
    return getattr(importlib.import_module(f"winnow.learners.{module}"), name)
