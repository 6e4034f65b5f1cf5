"""`progressive`, `save` and `load`."""

import os
from typing import Any

import winnow
from winnow import store
from winnow.estimators.base import Estimator
from winnow.model import Model
from winnow.trace import Trace


def progressive(model: Estimator, X: Any, y: Any = None, sample_weight: Any = None) -> Trace:
    """Predict each row, then learn it, going on from the model's state. A classifier takes its classes from `y`.

    A row whose label is NaN or None is only predicted.
    """
    return Trace.join(model._advance(X, y, sample_weight, None, traced=True))


def save(model: Estimator, path: str | os.PathLike[str]) -> None:
    """Write the model's settings and all its state, atomically, in the file format of the command line."""
    inner: Model = vars(model).get("model_") or model._new_model()
    inner.notes["estimator"] = {"passes": model.passes, "verbose": model.verbose}
    with inner.lock:
        store.save(inner, path)


def load(path: str | os.PathLike[str], **own: Any) -> Any:
    """Open a saved model. Pass a geometry, loss or kernel of your own by its setting: `load(path, geometry=...)`."""
    return as_estimator(store.load(path, **own))


def as_estimator(model: Model) -> Any:
    cls = getattr(winnow, type(model.recipe).__name__)
    settings = model.features.encoding.settings() | model.recipe.settings() | model.notes.get("estimator", {})
    estimator = cls(**{key: value for key, value in settings.items() if key in cls.__dataclass_fields__})
    if model.learner:
        estimator._adopt(model)
    return estimator
