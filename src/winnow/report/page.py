"""A run as one HTML file that needs nothing else to open."""

import math
from collections.abc import Sequence
from importlib import resources
from typing import Any

import jinja2

import winnow
from winnow.evaluate import Evaluation
from winnow.files import atomic_write
from winnow.report import charts, text
from winnow.report.facts import model_facts

_STRONGEST = 15


def write_report(
    path: str, source: str, evaluations: Sequence[Evaluation], totals: dict[str, Any], certificate: Any = None
) -> None:
    """`totals` has the run's counts and baselines, as `--json` prints them."""
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    environment.filters |= {"inert": lambda value: text.inert(str(value)), "number": text.number}
    template = environment.from_string(resources.files("winnow.report").joinpath("page.html").read_text("utf-8"))
    learners: list[dict[str, Any]] = [
        model_facts(each.model, _STRONGEST)
        | {"name": each.name, "color": charts.color(i), "figures": each.summary.figures()}
        for i, each in enumerate(evaluations)
    ]
    first = evaluations[0].summary
    with charts.style():
        pictures = [*charts.learning_curves(evaluations), *charts.bound(first, certificate)]
        pictures += [*charts.calibration(evaluations), *charts.residuals(evaluations)]
        for evaluation, learner in zip(evaluations, learners, strict=True):
            suffix = f": {evaluation.name}" if len(evaluations) > 1 else ""
            pictures += [*charts.leaders(evaluation, suffix), *charts.spectrum(learner["spectrum"], suffix)]
    page = template.render(
        version=winnow.__version__,
        source=source,
        totals=totals,
        learners=learners,
        measures=[m for m in first.measures if any(not math.isnan(each["figures"][m]) for each in learners)],
        verdict=_verdict(learners, totals["baselines"], first.measures[0]),
        charts=pictures,
        certificate=certificate,
        batch=not all(each.model.recipe.online for each in evaluations),
        text=text,
    )
    with atomic_write(path) as file:
        file.write(page.encode())


def _verdict(learners: list[dict[str, Any]], baselines: dict[str, dict[str, float]], measure: str) -> str:
    """The best learner against the better baseline, in a sentence."""
    best = min(learners, key=lambda learner: learner["figures"][measure])
    ours, title = best["figures"][measure], text.TITLES[measure]
    sentence = f"The {'lowest ' * (len(learners) > 1)}{title} is {text.number(ours)}, from {best['name']}."
    rivals = [(figures[measure], who) for who, figures in baselines.items() if 0 < figures[measure] < math.inf]
    if not rivals or not math.isfinite(ours):
        return sentence
    theirs, who = min(rivals)
    relation = f"{1 - ours / theirs:.0%} below" if ours < theirs else "no better than"
    return f"{sentence} That is {relation} that of the {text.BASELINES[who]}, the stronger of the trivial baselines."
