"""Saving and loading a model. The file holds data only, so loading runs no code from it."""

import os
from typing import Any

from winnow import container
from winnow._jit import Part
from winnow.errors import ModelFileError, SettingError, WinnowError
from winnow.families import FAMILIES
from winnow.features.encoder import Encoding
from winnow.features.labels import Classes
from winnow.geometry import GEOMETRIES
from winnow.learners import LEARNER_OF, recipe_class
from winnow.learners.base import State
from winnow.losses import LOSSES, Mistake
from winnow.model import Model

FORMAT_VERSION = 1

_PARTS: dict[str, type[Part]] = {
    part.__name__: part for part in (*GEOMETRIES.values(), *LOSSES.values(), *FAMILIES.values(), Mistake)
}


def save(model: Model, path: str | os.PathLike[str]) -> None:
    name = type(model.recipe).__name__
    if name not in LEARNER_OF:
        raise ModelFileError(f"{name} is not one of winnow's learners, so it cannot be saved. Pickle it instead.")
    tree = {
        "format": FORMAT_VERSION,
        "recipe": name,
        "settings": {key: _stored_setting(key, value) for key, value in model.recipe.settings().items()},
        "encoding": model.features.encoding.settings(),
        "features": model.features.state(model.width),
        "classes": [list(item) for item in model.classes.numbers.items()],
        "width": model.width,
        "rows": model.rows,
        "missing": model.missing,
        "notes": model.notes,
        "learner": model.learner and model.learner.state(),
    }
    container.write(path, tree)


def load(path: str | os.PathLike[str], **own: Any) -> Model:
    """`own` gives, by setting, each geometry, loss or kernel of the user's own that the model was made with."""
    try:
        tree = container.read(path)
        if tree["format"] != FORMAT_VERSION:
            raise ModelFileError(f"{path} has format version {tree['format']}, from a later release. Upgrade winnow.")
        return _rebuild(tree, own)
    except WinnowError:
        raise
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError) as error:
        raise ModelFileError(f"{path} is not a valid model: {error!r}") from error


def _rebuild(tree: State, own: dict[str, Any]) -> Model:
    settings = {key: _revived_setting(key, value, own) for key, value in tree["settings"].items()}
    if unused := [key for key, value in own.items() if settings.get(key) is not value]:
        raise SettingError(f"The model was not made with a {unused[0]} of your own.")
    model = Model(recipe_class(tree["recipe"])(**settings), Encoding(**tree["encoding"]))
    model.features.restore(tree["features"])
    model.classes = Classes(dict(tree["classes"]))
    model.width, model.rows, model.missing, model.notes = tree["width"], tree["rows"], tree["missing"], tree["notes"]
    if tree["learner"] is not None:
        model.learner = model.start()
        model.grow(model.learner, model.width)
        model.learner.restore(tree["learner"])
    return model


def _stored_setting(key: str, value: Any) -> Any:
    if type(value) in _PARTS.values():
        return {"part": type(value).__name__, "fields": value.fields()}
    if hasattr(value, "fit"):
        raise ModelFileError(f"A model file cannot hold the estimator in {key}={value!r}. Pickle the model instead.")
    if isinstance(value, Part):
        return {"own": type(value).__name__, "numbers": _numbers(value)}
    if callable(value):
        return {"own": getattr(value, "__name__", type(value).__name__)}
    return value


def _revived_setting(key: str, value: Any, own: dict[str, Any]) -> Any:
    if isinstance(value, dict) and "part" in value:
        return _PARTS[value["part"]](**value["fields"])
    if isinstance(value, dict) and "own" in value:
        if key not in own:
            raise ModelFileError(
                f"The model was made with your own {key}, {value['own']}, which a file does not hold. "
                f"In Python, pass it in: winnow.load(path, {key}=...)."
            )
        if "numbers" in value and _stored_setting(key, own[key]) != value:
            settings = ", ".join(f"{name}={number}" for name, number in value["numbers"].items())
            raise SettingError(f"The model was made with the {key} {value['own']}({settings}), not {own[key]!r}.")
        return own[key]
    return value


def _numbers(part: Part) -> dict[str, str]:
    """The numeric settings, by which `load` knows the part again. As text, they may be infinite."""
    return {name: str(value) for name, value in part.fields().items() if isinstance(value, int | float)}
