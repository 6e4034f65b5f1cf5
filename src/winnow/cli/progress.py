"""What a run says as it goes, and at its end."""

import contextlib
import math
import sys
import time
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from winnow.cli.options import Display
from winnow.cli.source import Source
from winnow.cli.terminal import say, table
from winnow.evaluate import Evaluation, Point
from winnow.features.examples import Examples
from winnow.learners.batch import Rows
from winnow.model import Model
from winnow.report.text import BASELINES, TITLES, by_kind, counted, number

_COLUMN = 12


class Progress:
    """Counts the input, and shows rows at 1, 2, 4, 8... and on a terminal a bar."""

    def __init__(self, display: Display) -> None:
        self.quiet, self.started = display.quiet, time.perf_counter()
        self.missing = self.skipped = 0
        self._bar: Any = None
        self._printed: list[Point] = []
        self._columns: list[tuple[int, str]] = []

    def say(self, *lines: str) -> None:
        if not self.quiet:
            say(*lines)

    def introduce(self, source: Source, plan: str) -> None:
        """Say how each column is read."""
        rows = by_kind(source.features.describe(), 12)
        self.say(f"Reading {source.name}", *table(rows, text_columns=2), plan)

    @contextlib.contextmanager
    def bar(self, size: int | None, wanted: bool = True) -> Iterator[None]:
        if self.quiet or not wanted or not sys.stderr.isatty():
            yield
            return
        from rich import progress
        from rich.console import Console

        columns = (
            progress.BarColumn(),
            progress.TaskProgressColumn(),
            "{task.description}",
            progress.TimeRemainingColumn(),
        )
        console = Console(stderr=True, soft_wrap=True)
        with progress.Progress(*columns, console=console, transient=True, redirect_stdout=False) as self._bar:
            self._bar.add_task("", total=size)
            yield

    def count(self, examples: Examples) -> None:
        """Note what the reader left out of a batch."""
        self.skipped += examples.skipped
        self.missing += examples.missing + missing_values(examples)

    def advance(self, size: int, rows: int) -> None:
        if self._bar:
            self._bar.update(0, advance=size, description=counted(rows, "row"))

    def print_rows(self, evaluations: Sequence[Evaluation]) -> None:
        """A lone model's figures, overall and since the row before, or several models' side by side."""
        due = 2 * self._printed[0].rows if self._printed else 1
        while not self.quiet and evaluations and due <= evaluations[0].summary.rows:
            points = [next(point for point in each.summary.curve if point.rows == due) for each in evaluations]
            if not self._printed:
                self._print_header(evaluations)
            cells = [number(due)]
            for i, measure in self._columns:
                cells.append(number(points[i].figure("model", measure)))
                if len(evaluations) == 1:
                    cells.append(number(points[i].figure("model", measure, *self._printed)))
            self._print(cells)
            self._printed, due = points, 2 * due

    def _print_header(self, evaluations: Sequence[Evaluation]) -> None:
        first = evaluations[0]
        if len(evaluations) == 1:
            learner = first.model.learner
            measures = [m for m in first.summary.measures if m != "log_loss" or (learner and learner.probabilistic)]
            self._columns = [(0, measure) for measure in measures]
            titles = [title for measure in measures for title in (TITLES[measure], "since last")]
        else:
            self._columns = [(i, first.summary.measures[0]) for i in range(len(evaluations))]
            titles = [each.name for each in evaluations]
        self._widths = [max(len(title) + 2, _COLUMN) for title in ("rows", *titles)]
        self.say("")
        self._print(["rows", *titles])

    def _print(self, cells: list[str]) -> None:
        self.say("".join(map(str.rjust, cells, self._widths)))

    def totals(self, evaluation: Evaluation) -> dict[str, Any]:
        """What is true of the run whichever the model."""
        summary = evaluation.summary
        return {
            "task": summary.task,
            "rows": summary.rows,
            "labelled": 0 if summary.task == "unsupervised" else summary.labelled,
            "features": evaluation.model.width,
            "missing": self.missing,
            "skipped": self.skipped,
            "seconds": time.perf_counter() - self.started,
            "baselines": summary.baselines(),
        }


def missing_values(examples: Examples) -> int:
    """Those that are in the rows as NaN. Their maximum finds that there are none without making an array."""
    values = examples.X.stored() if isinstance(examples.X, Rows) else np.zeros(0)
    return int(np.count_nonzero(np.isnan(values))) if math.isnan(values.max(initial=0.0)) else 0


def scores(evaluation: Evaluation) -> dict[str, Any]:
    """One model's part of the JSON result."""
    summary = evaluation.summary
    result: dict[str, Any] = {"learner": evaluation.name, **(summary.figures() if summary.labelled else {})}
    return result | ({"mistakes": summary.mistakes} if summary.task == "classify" and summary.labelled else {})


def summary_lines(evaluations: Sequence[Evaluation], totals: dict[str, Any]) -> list[str]:
    summary, model = evaluations[0].summary, evaluations[0].model
    counts = [counted(summary.rows, "row"), *_shape(model), counted(totals["missing"], "missing value")]
    if 0 < summary.labelled < summary.rows and summary.task != "unsupervised":
        counts.append(f"{counted(summary.rows - summary.labelled, 'row')} without a label")
    if totals["skipped"]:
        counts.append(f"{counted(totals['skipped'], 'bad row')} skipped")
    lines = ["", f"{', '.join(counts)}; {totals['seconds']:.2f} s"]
    if summary.labelled:
        figures = [(each.name, each.summary.figures()) for each in evaluations]
        measures = [m for m in summary.measures if any(not math.isnan(each[m]) for _, each in figures)]
        figures += [(BASELINES[who], each) for who, each in summary.baselines().items()]
        rows = [[name, *(each[m] for m in measures)] for name, each in figures]
        lines += table([["", *(TITLES[m] for m in measures)], *rows])
    return lines


def _shape(model: Model) -> list[str]:
    shape = model.features.space.shape if model.features.space else ()
    features = f"{shape[0]} x {shape[1]} matrices" if len(shape) == 2 else counted(model.width, "feature")
    return [features, counted(len(model.classes), "class")] if model.recipe.task == "classify" else [features]
