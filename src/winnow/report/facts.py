"""What there is to know about a model, as plain data."""

import typing
from typing import Any

import numpy as np

from winnow.errors import choose
from winnow.geometry import GEOMETRIES, Geometry
from winnow.learners import LEARNER_OF
from winnow.learners.base import Recipe
from winnow.losses import LOSSES, Loss
from winnow.model import Model
from winnow.report.text import as_given

#: The settings that may hold a part: its base class, and ours by name.
PARTS: dict[str, tuple[type, dict[str, Any]]] = {"geometry": (Geometry, GEOMETRIES), "loss": (Loss, LOSSES)}


def model_facts(model: Model, top: int) -> dict[str, Any]:
    name, other = type(model.recipe).__name__, further_facts(model)
    shares, spectrum = named_shares(model, other.pop("shares", {})), other.pop("spectrum", [])
    weights, note = _loadings(model) if spectrum else _weights(model)
    return {
        "learner": LEARNER_OF[name],
        "recipe": name,
        "task": model.recipe.task,
        "settings": spelled_settings(model.recipe),
        "encoding": {key: value for key, value in model.features.encoding.settings().items() if value},
        "rows": model.rows,
        "features": model.width,
        "missing": model.missing,
        "classes": list(map(as_given, model.classes.ordered()[0].tolist())),
        "columns": model.features.describe(),
        "strongest": _strongest(model, weights, top),
        "strongest_note": note,
        "shares": dict(sorted(shares.items(), key=lambda item: -item[1])),
        "spectrum": spectrum,
        "other": other,
    }


def further_facts(model: Model) -> dict[str, Any]:
    return dict(model.learner.describe()) if model.learner else {}


def named_shares(model: Model, shares: dict[Any, float]) -> dict[str, float]:
    """Experts that are columns go by their names."""
    slots = [key for key in shares if not isinstance(key, str)]
    names = dict(zip(slots, model.features.names(slots), strict=True))
    return {names.get(key, key): share for key, share in shares.items()}


def parts_of(recipe: Recipe) -> dict[str, Any]:
    """The recipe's geometry and loss, where it takes them as parts."""
    hints, parts = typing.get_type_hints(type(recipe)), {}
    for setting, (base, by_name) in PARTS.items():
        if base in typing.get_args(hints.get(setting)):
            value = getattr(recipe, setting)
            parts[setting] = value if isinstance(value, base) else by_name[choose(setting, value, by_name)]()
    return parts


def spelled_settings(recipe: Recipe) -> dict[str, Any]:
    """The settings as `--set` takes them: a part goes by its name, and its own settings follow."""
    parts, spelled = parts_of(recipe), dict[str, Any]()
    for key, value in recipe.settings().items():
        if key in parts:
            names = {cls: name for name, cls in PARTS[key][1].items()}
            spelled |= {key: names.get(type(parts[key]), type(parts[key]).__name__), **parts[key].fields()}
        else:
            spelled[key] = value
    return spelled


def _weights(model: Model) -> tuple[Any, str]:
    """One row for each output, if the learner is linear, and what they mean. Experts' weights are their shares."""
    found, classes = None if model.recipe.numeric_only else model.coefficients(), model.classes.ordered()[0].tolist()
    sign = f" A positive one favours {as_given(classes[1])}." if len(classes) == 2 else ""
    return found[0] if found else None, f"Weights in the data's own units.{sign}"


def _loadings(model: Model) -> tuple[Any, str]:
    """In place of weights that are a matrix: its leading eigenvector, for each output."""
    learner: Any = model.learner
    directions = []
    if hasattr(learner, "subspace"):
        directions = [learner.subspace().components[:1]]
    elif hasattr(learner, "components") and not getattr(model.recipe, "kernel", None):  # A kernel's has no features.
        directions = [learner.components(c, 1) for c in range(learner.outputs)]
    rows = [np.abs(each).sum(axis=0) for each in directions]
    order = model.classes.ordered()[1] if len(rows) > 2 else slice(1)
    return np.array(rows)[order], "The size of each feature in the leading direction."


def _strongest(model: Model, weights: Any, top: int) -> list[dict[str, Any]]:
    """The largest weights. With many classes, each feature's largest, and that class."""
    if weights is None or weights.ndim != 2 or not weights.size:
        return []
    sizes = np.abs(weights).max(axis=0)
    largest = np.argpartition(-sizes, min(top, len(sizes)) - 1)[:top].tolist()
    slots = sorted((slot for slot in largest if sizes[slot] > 0), key=lambda slot: (-sizes[slot], slot))
    classes, strongest = model.classes.ordered()[0].tolist(), []
    for slot, name in zip(slots, model.features.names(slots), strict=True):
        output = int(np.abs(weights[:, slot]).argmax())
        whose = {"class": as_given(classes[output])} if len(weights) > 1 else {}
        strongest.append({"feature": name, **whose, "weight": float(weights[output, slot])})
    return strongest
