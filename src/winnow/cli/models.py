"""The model that a training run begins with: a new one, or a saved one that the options do not contradict."""

import contextlib
from collections.abc import Iterator

from winnow import store
from winnow.cli.labels import Labels
from winnow.cli.options import Featuring, Reading, Training
from winnow.cli.settings import parse_settings, recipes_of, settled_task, with_settings
from winnow.cli.source import Source
from winnow.errors import SettingError
from winnow.features.columns import folded
from winnow.features.encoder import Encoding
from winnow.features.schema import listed
from winnow.learners import LEARNER_OF
from winnow.learners.base import Recipe
from winnow.model import Model
from winnow.report.facts import spelled_settings


def recipe_for(learner: str, task: str | None, settings: list[str]) -> Recipe:
    """While the task is unknown, that of any task: a learner's recipes have the same settings and read data alike."""
    recipes = recipes_of(learner)
    return with_settings(recipes[task or next(iter(recipes))](), parse_settings(settings))


def encoding_for(featuring: Featuring) -> Encoding:
    return Encoding(**featuring.given())


@contextlib.contextmanager
def beginning(
    paths: list[str], training: Training, reading: Reading, featuring: Featuring
) -> Iterator[tuple[Model, Source, Labels]]:
    """The model and its open data, with the task and the columns judged on the first rows."""
    learner, settings = training.learner or "auto", training.settings or []
    if training.resume:
        model = _resumed_model(training.resume, training, reading, featuring)
        task: str | None = model.recipe.task
    else:
        task = settled_task([learner], training.task)
        model = Model(recipe_for(learner, task, settings), encoding_for(featuring))
    with contextlib.closing(Source(paths, model, reading, learn=True)) as source:
        labels = Labels(source, task, stated=bool(training.task))
        if task is None:
            model.recipe = recipe_for(learner, labels.task, settings)
        labels.declare_in(model.classes)
        if source.classes:
            model.notes["classes"] = source.classes
        yield model, source, labels


def _resumed_model(path: str, training: Training, reading: Reading, featuring: Featuring) -> Model:
    model = store.load(path)
    name, features = LEARNER_OF[type(model.recipe).__name__], model.features

    def refuse(option: str, saved: object) -> None:
        raise SettingError(f"{option} conflicts with --resume: {path} has {saved}, and a model keeps its settings.")

    if training.learner not in (None, name):
        recipes_of(training.learner)
        refuse(f"--learner {training.learner}", f"the learner {name}")
    if training.task and settled_task([], training.task) != model.recipe.task:
        refuse(f"--task {training.task}", f"the task {model.recipe.task}")
    before = spelled_settings(model.recipe)
    for key, value in spelled_settings(with_settings(model.recipe, parse_settings(training.settings or []))).items():
        if value != before.get(key):
            refuse(f"--set {key}={value}", f"{key}={before.get(key)}")
    for key, value in featuring.given().items():
        if set(listed(value)) != set(listed(saved := getattr(features.encoding, key))):
            refuse("--" + key.replace("interactions", "interact").replace("_", "-"), f"{key}={saved}")
    for role in "label", "weight":
        given, saved = getattr(reading, role), getattr(features, role)
        if given and saved and folded(given) != folded(saved):
            refuse(f"--{role} {given}", f"the {role} column {saved!r}")
    return model
