"""Gradient descent in the feature space of a kernel, within a memory budget."""

from winnow.learners.kernel.recipes import KernelClassifier, KernelRegressor

__all__ = ["KernelClassifier", "KernelRegressor"]
