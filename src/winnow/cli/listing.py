"""`winnow list`."""

import inspect
import textwrap

from winnow.cli.settings import recipes_of
from winnow.cli.terminal import show, table
from winnow.learners import CATALOG
from winnow.report.facts import PARTS, parts_of
from winnow.report.text import setting_text


def list_learners(learner: str | None) -> None:
    if learner is not None:
        return _describe(learner)
    for name in CATALOG:
        recipes = recipes_of(name)
        first = next(iter(recipes.values()))
        gist = " ".join((inspect.getdoc(first) or "").partition("\n\n")[0].split())
        settings = setting_text(first().settings())
        show(f"{name} ({', '.join(recipes)})", *_indented(gist), *_indented(settings and f"Settings: {settings}"), "")
    return show("Change a setting with --set KEY=VALUE. For all about one learner: winnow list LEARNER")


def _describe(learner: str) -> None:
    for task, recipe in recipes_of(learner).items():
        show(f"{learner}, {task} ({recipe.__name__} in Python)", "")
        show(*textwrap.indent(inspect.getdoc(recipe) or "", "  ").splitlines(), "")
        show(*_indented(f"Settings: {setting_text(recipe().settings()) or 'none'}"), "")
    for setting in parts_of(recipe()):
        rows = [(f"{setting}={name}", setting_text(part().fields())) for name, part in PARTS[setting][1].items()]
        show(f"Each {setting}, with the settings that it brings:", *table(rows, text_columns=2), "")


def _indented(text: str) -> list[str]:
    return textwrap.wrap(text, 100, initial_indent="  ", subsequent_indent="  ")
