"""Online density estimation in an exponential family."""

from winnow.learners.density.recipes import DensityEstimator

__all__ = ["DensityEstimator"]
