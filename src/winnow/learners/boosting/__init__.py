"""Boosting as entropy projection."""

from winnow.learners.boosting.recipes import AdaBoost

__all__ = ["AdaBoost"]
