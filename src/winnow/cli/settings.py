"""From `--learner`, `--task` and `--set` to a recipe."""

import ast
import contextlib
import dataclasses
import types
import typing
from collections.abc import Sequence
from typing import Any

from winnow.errors import SettingError, choose, suggest
from winnow.learners import CATALOG, recipe_class
from winnow.learners.base import Recipe
from winnow.report.facts import parts_of

_WORDS = {"true": True, "false": False, "none": None}
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "a name", tuple: "a list such as 1,0"}
#: Settings of the estimators that the command line has as options.
_OPTIONS = ("passes", "classes", "text", "word_pairs", "categorical", "ignore", "bits")


def recipes_of(learner: str) -> dict[str, type[Recipe]]:
    """The learner's recipe for each task that it can do."""
    recipes = map(recipe_class, CATALOG[choose("learner", learner, CATALOG)][1:])
    return {recipe.task: recipe for recipe in recipes}


def settled_task(learners: Sequence[str], task: str | None) -> str | None:
    """The task, if `--task` or the learners leave only one."""
    tasks = {choose("task", task, ("classify", "regress"))} if task else {"classify", "regress", "unsupervised"}
    for learner in learners:
        if not tasks & (able := recipes_of(learner).keys()):
            does = "takes no labels" if "unsupervised" in able else f"can only {' or '.join(able)}"
            clash = f"--task {task}" if task else "the learners before it"
            raise SettingError(f"The learner {learner} {does}, which does not go with {clash}.")
        tasks &= able
    return tasks.pop() if len(tasks) == 1 else None


def parse_settings(items: Sequence[str]) -> dict[str, Any]:
    settings = {}
    for item in items:
        key, equals, text = item.partition("=")
        if not equals:
            raise SettingError(f"A setting is written KEY=VALUE, and {item!r} has no '='.")
        settings[key.strip().replace("-", "_")] = _parse(text.strip())
    return settings


def with_settings(recipe: Recipe, settings: dict[str, Any]) -> Recipe:
    """A copy of the recipe with these settings, which may include those of its geometry and its loss, such as `p`."""
    own = _checked(type(recipe), {key: value for key, value in settings.items() if key in recipe.settings()})
    recipe, unused = dataclasses.replace(recipe, **own), [key for key in settings if key not in own]
    known = list(recipe.settings())
    for setting, part in parts_of(recipe).items():
        given = {key: settings[key] for key in part.fields() if key in unused}
        if given:
            setattr(recipe, setting, type(part)(**part.fields() | _checked(type(part), given)))
        known += part.fields()
    for key in unused:
        if key not in known:
            hint = f"Use the option --{key.replace('_', '-')}." if key in _OPTIONS else suggest(key, known)
            raise SettingError(f"{type(recipe).__name__} has no setting {key!r}. {hint}".strip())
    return recipe


def _parse(text: str) -> Any:
    with contextlib.suppress(ValueError, SyntaxError, TypeError, RecursionError):
        value = _WORDS[text.lower()] if text.lower() in _WORDS else ast.literal_eval(text)
        return tuple(value) if isinstance(value, list) else value
    return text


def _checked(owner: type, settings: dict[str, Any]) -> dict[str, Any]:
    """The settings, as the types that their annotations ask for. The recipe itself checks their values."""
    hints = typing.get_type_hints(owner)
    return {key: _converted(key, value, hints[key]) for key, value in settings.items()}


def _converted(key: str, value: Any, hint: Any) -> Any:
    choices = typing.get_args(hint) if typing.get_origin(hint) in (typing.Union, types.UnionType) else (hint,)
    kinds = [typing.get_origin(choice) or choice for choice in choices]
    kinds = [{Sequence: tuple, list: tuple, typing.Literal: str}.get(kind, kind) for kind in kinds]
    if type(value) in kinds or Any in kinds or type(value) is int and float in kinds:
        return value
    if type(value) is float and int in kinds and value.is_integer():
        return int(value)
    if bool in kinds and value in (0, 1):
        return bool(value)
    wanted = " or ".join(_KINDS[kind] for kind in kinds if kind in _KINDS) or "set from Python"
    raise SettingError(f"{key} must be {wanted}, not {value!r}.")
