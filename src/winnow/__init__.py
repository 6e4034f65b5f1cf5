"""Online learning with nothing to tune: a geometry × a matching loss × a step rule, for vectors and matrices."""

import importlib
from typing import Any

from winnow.learners import CATALOG, LEARNER_OF

__version__ = "0.1.0"

# Everything is imported on first use, so that the command line starts without scikit-learn.
_HOMES = {
    **{recipe: "estimators." + CATALOG[name][0].partition(".")[0] for recipe, name in LEARNER_OF.items()},
    "progressive": "estimators.functions",
    "save": "estimators.functions",
    "load": "estimators.functions",
    "certify": "estimators.certify",
}
_MODULES = (
    "geometry",
    "losses",
    "families",
    "matrices",
    "projections",
    "datasets",
    "plot",
    "river",
    "dask",
    "errors",
    "certificates",
    "flow",
)

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name in _MODULES:
        return importlib.import_module(f"winnow.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'winnow' has no attribute {name!r}")
    globals()[name] = getattr(importlib.import_module(f"winnow.{_HOMES[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, *_MODULES]
