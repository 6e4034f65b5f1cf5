"""`winnow compare`."""

import contextlib
from collections.abc import Sequence

from winnow.cli.labels import Labels
from winnow.cli.models import encoding_for, recipe_for
from winnow.cli.options import Display, Featuring, Reading
from winnow.cli.outputs import check_outputs
from winnow.cli.progress import Progress, scores, summary_lines
from winnow.cli.settings import parse_settings, settled_task
from winnow.cli.source import Source, Store
from winnow.cli.terminal import show, show_json
from winnow.errors import DataError, SettingError, WinnowError, suggest
from winnow.evaluate import Evaluation
from winnow.features.examples import Examples
from winnow.learners.base import Recipe
from winnow.model import Model
from winnow.report import require_extra
from winnow.report.facts import spelled_settings
from winnow.report.text import TITLES


def compare(
    data: list[str],
    learners: list[str],
    task: str | None,
    settings: list[str],
    report: str | None,
    reading: Reading,
    featuring: Featuring,
    display: Display,
) -> None:
    check_outputs({"--report": report}, data)
    if report:
        require_extra()
    progress, entries = Progress(display), [learner.split() or [""] for learner in learners]
    if any("," in name for name, *_ in entries):
        raise SettingError("Name one learner at a time: --learner A --learner B.")
    settled = settled_task([name for name, *_ in entries], task)
    recipes = _recipes(entries, settled, settings)
    lead = Model(recipes[0], encoding_for(featuring))
    lead.features.numeric_only = any(recipe.numeric_only for recipe in recipes)
    lead.features.widens = all(recipe.widens for recipe in recipes)
    with contextlib.closing(Source(data, lead, reading, learn=True)) as source:
        labels, evaluations = Labels(source, settled, stated=bool(task)), []
        for entry, recipe in zip(entries, _recipes(entries, labels.task, settings), strict=True):
            model = Model(recipe)
            model.features = lead.features
            labels.declare_in(model.classes)
            evaluations.append(Evaluation(" ".join(entry), model, detailed=bool(report)))
        title = TITLES[evaluations[0].summary.measures[0]]
        progress.introduce(source, f"Task {labels.task}, by the {title} so far")
        with progress.bar(source.size):
            _run(evaluations, source, labels, progress)
    if not evaluations[0].summary.labelled:
        raise DataError(f"{source.name} has no labels, so there is nothing to learn.")
    totals = progress.totals(evaluations[0])
    (progress.say if display.json else show)(*summary_lines(evaluations, totals))
    labels.warn_of_lookalikes(evaluations[0].model.classes)
    for each in evaluations:
        if not each.model.recipe.online:
            progress.say(f"{each.name} is a batch method, scored after it has learned these rows, which flatters it.")
    if report:
        from winnow.report.page import write_report

        write_report(report, source.name, evaluations, totals)
        progress.say(f"Wrote the report to {report}")
    if display.json:
        show_json(totals | {"learners": [scores(each) for each in evaluations]})


def _recipes(entries: list[list[str]], task: str | None, common: list[str]) -> list[Recipe]:
    """Each learner takes its own settings, and those of `--set` that it has."""
    recipes, known = [], set[str]()
    for name, *own in entries:
        taken: list[str] = []
        for _ in range(2):  # A geometry that is taken brings settings of its own.
            keys = spelled_settings(recipe_for(name, task, taken + own)).keys()
            taken = [item for item in common if parse_settings([item]).keys() <= keys]
        recipes.append(recipe_for(name, task, taken + own))
        known |= keys
    for key in parse_settings(common).keys() - known:
        raise SettingError(f"None of these learners has a setting {key!r}. {suggest(key, sorted(known))}".strip())
    return recipes


def _run(evaluations: Sequence[Evaluation], source: Source, labels: Labels, progress: Progress) -> None:
    online = [each for each in evaluations if each.model.recipe.online]
    batch = [each for each in evaluations if each not in online]
    kept = Store(" and ".join(each.name for each in batch), "Use fewer rows, or only online learners.")
    for examples in source:
        labels.check(examples)
        progress.count(examples)
        if batch:
            kept.add(examples)
        for each in online:
            _learn(each, examples)
        progress.print_rows(online)
        progress.advance(examples.size, evaluations[0].summary.rows)
    for each in batch:
        _learn(each, kept.joined())


def _learn(evaluation: Evaluation, examples: Examples) -> None:
    try:
        for _ in evaluation.run(examples, learn=True):
            pass
    except WinnowError as error:
        raise (SettingError if isinstance(error, SettingError) else DataError)(f"{evaluation.name}: {error}") from None
