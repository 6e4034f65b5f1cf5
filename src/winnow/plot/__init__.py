"""Pictures of matrices and divergences. Each function draws on the Matplotlib axes `ax`, or new ones, and returns them.

Drawing needs the plot extra.
"""

from winnow.plot.divergences import divergence, matching_loss, pythagoras
from winnow.plot.ellipses import dyad, ellipse, mixture, threshold_region, variance
from winnow.plot.spectra import spectrum

__all__ = [
    "divergence",
    "dyad",
    "ellipse",
    "matching_loss",
    "mixture",
    "pythagoras",
    "spectrum",
    "threshold_region",
    "variance",
]
