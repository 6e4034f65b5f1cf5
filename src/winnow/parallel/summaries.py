"""The figures of rows that were scored in several places."""

import numpy as np

from winnow.evaluate import Mean, Summary

_SPREAD = "constant", "rmse"


class Pooled(Summary):
    """It has totals and baselines, but no curve."""

    def absorb(self, other: Summary) -> None:
        self.rows, self.labelled = self.rows + other.rows, self.labelled + other.labelled
        self.mistakes += other.mistakes
        mine, theirs = (each._means.get(_SPREAD, Mean()).weight for each in (self, other))
        for key, mean in other._means.items():
            self._means[key] = self._means.get(key, Mean()) + mean
        if other._class_weights.any():
            self._count_classes(np.arange(len(other._class_weights)), other._class_weights)
        if theirs:
            gap, share = other._average_target - self._average_target, theirs / (mine + theirs)
            self._means[_SPREAD] += Mean(gap * mine * gap * share)
            self._average_target += gap * share
