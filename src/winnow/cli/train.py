"""`winnow train`."""

import contextlib
from collections.abc import Iterator
from typing import Any

from winnow import store
from winnow.cli.bookmark import Bookmark
from winnow.cli.interrupts import Interrupts
from winnow.cli.labels import Labels
from winnow.cli.models import beginning
from winnow.cli.options import Display, Featuring, Reading, Training
from winnow.cli.outputs import check_outputs
from winnow.cli.predictions import PredictionWriter, open_predictions
from winnow.cli.progress import Progress, missing_values, scores, summary_lines
from winnow.cli.source import Source, Store
from winnow.cli.terminal import ClosedPipe, say, show_json
from winnow.errors import DataError, SettingError, WinnowError
from winnow.evaluate import Evaluation
from winnow.features.examples import Examples
from winnow.learners import LEARNER_OF
from winnow.model import Model
from winnow.report import require_extra
from winnow.report.facts import further_facts
from winnow.report.text import as_given, counted, number
from winnow.trace import Trace


def train(data: list[str], training: Training, reading: Reading, featuring: Featuring, display: Display) -> None:
    _check_usage(data, training, display)
    progress = Progress(display)
    with beginning(data, training, reading, featuring) as (model, source, labels):
        Trainer(model, source, labels, training, progress).run(display.json)


def _check_usage(data: list[str], training: Training, display: Display) -> None:
    faults = {
        "--checkpoint-every needs --model, to save to.": training.checkpoint_every and not training.model,
        "--skip-learned needs --resume.": training.skip_learned and not training.resume,
        "--json and --predictions - cannot share standard output.": display.json and training.predictions == "-",
        "A bound is for one pass of a new model, so --certify goes with neither --resume nor --passes.": (
            training.certify and (training.resume or (training.passes or 1) > 1)
        ),
    }
    for fault, found in faults.items():
        if found:
            raise SettingError(fault)
    outputs = {"--model": training.model, "--predictions": training.predictions, "--report": training.report}
    check_outputs(outputs, data)
    if training.report:
        require_extra()


class Trainer:
    """One run: it learns, saves, and gives an account. Whenever it stops without an error, the model is whole."""

    def __init__(self, model: Model, source: Source, labels: Labels, training: Training, progress: Progress) -> None:
        self.model, self.source, self.labels, self.training, self.progress = model, source, labels, training, progress
        self.evaluation = Evaluation(LEARNER_OF[type(model.recipe).__name__], model, detailed=bool(training.report))
        self.bookmark = Bookmark(model, source.head(), training.passes, training.skip_learned)
        if self.bookmark.passes > 1 and (source.live or "-" in source.paths):
            raise SettingError("A pipe can be read only once, so --passes needs the data in files.")
        if not model.recipe.online and (training.checkpoint_every or self.bookmark.passes > 1):
            raise SettingError(f"{self.evaluation.name} takes all the rows at once: it has no checkpoints or passes.")
        self.rows_before = model.rows
        self.interrupts = Interrupts(nothing_to_lose=lambda: model.rows == self.rows_before)
        self.writer: PredictionWriter | None = None
        self.kept = Store("--certify", "Certify fewer rows.") if training.certify else None

    def run(self, json: bool) -> None:
        training = self.training
        self._introduce()
        with self.interrupts.held_back(), contextlib.ExitStack() as outputs:
            if training.predictions:
                classes = self.model.classes.ordered()[0].tolist() if self.labels.declared else None
                tagged = training.tags or self.source.has_tags()
                self.writer = outputs.enter_context(
                    open_predictions(training.predictions, self.source.live, tagged, classes)
                )
            stopped = self._learn_until_stopped()
            self.save(training.model, finished=stopped is None)
        if not isinstance(stopped, ClosedPipe):
            self._give_account(json, interrupted=stopped is not None)
        if isinstance(stopped, KeyboardInterrupt):
            raise stopped

    def learn(self) -> None:
        """Make the passes. Only the first is scored, since later ones have seen the answers."""
        for number_of_pass in range(1, self.bookmark.passes + 1):
            if number_of_pass > 1:
                self.source.rewind()
                self.progress.say(f"Pass {number_of_pass} of {self.bookmark.passes}")
            self.model.revisit(number_of_pass > 1)
            batches = self._batches(first_pass=number_of_pass == 1)
            for examples in batches if self.model.recipe.online else self._all_at_once(batches):
                self._learn_with_checkpoints(examples, scored=number_of_pass == 1)
            summary = self.evaluation.summary
            if summary.task != "unsupervised" and not summary.labelled and summary.rows == self.bookmark.position:
                raise DataError(f"{self.source.name} has no labels, so there is nothing to learn.")
        if self.bookmark.to_skip:
            say("warning: The model has learned more rows of this data than were given now, so all were skipped.")

    def save(self, path: str | None, finished: bool) -> None:
        if path:
            self.bookmark.note(finished)
            self.model.classes.numbers = {as_given(label): n for label, n in self.model.classes.numbers.items()}
            store.save(self.model, path)

    def _introduce(self) -> None:
        plan = f"Learner {self.evaluation.name}, task {self.model.recipe.task}"
        if self.training.resume:
            plan += f", resumed after {counted(self.model.rows, 'row')}"
        if self.bookmark.to_skip:
            plan += f"; skipping the {self.bookmark.to_skip:,} learned from this data"
        self.progress.introduce(self.source, plan)

    def _learn_until_stopped(self) -> BaseException | None:
        size = self.source.size and self.source.size * self.bookmark.passes
        try:
            with self.progress.bar(size, wanted=not (self.writer and self.writer.on_terminal)):
                self.learn()
            self.interrupts.check()
        except (KeyboardInterrupt, ClosedPipe) as stop:
            if self.model.rows == self.rows_before:
                raise
            return stop
        except WinnowError:
            if self.source.live and self.training.model and self.model.rows > self.rows_before:
                self._save_aside(self.training.model + ".partial")
            raise
        return None

    def _save_aside(self, path: str) -> None:
        """A pipe cannot be read again, and a run that fails must leave the saved model as it was."""
        try:
            check_outputs({"--model": path}, self.source.paths)
            self.save(path, finished=False)
            say(f"The rows before the error are learned in {path}")
        except (WinnowError, OSError) as error:
            say(f"warning: The rows before the error could not be saved: {error}")

    def _batches(self, first_pass: bool) -> Iterator[Examples]:
        for batch in self.interrupts.between(self.source):
            if (examples := self.bookmark.skip(batch)) is not None:
                if first_pass:
                    self.labels.check(examples)
                    self.progress.count(examples)
                if self.kept:
                    self.kept.add(examples)
                yield examples
            self.progress.advance(batch.size, self.bookmark.position)

    def _all_at_once(self, batches: Iterator[Examples]) -> list[Examples]:
        kept = Store(self.evaluation.name, "Use fewer rows, or an online learner.")
        for examples in batches:
            kept.add(examples)
        return [kept.joined()] if kept.parts else []

    def _learn_with_checkpoints(self, examples: Examples, scored: bool) -> None:
        every, start = self.training.checkpoint_every, 0
        while start < len(examples):
            end = start + every - self.bookmark.position % every if every else len(examples)
            self._learn(examples[start:end], scored)
            if every and end <= len(examples):
                self.save(self.training.model, finished=False)
            start = end

    def _learn(self, examples: Examples, scored: bool) -> None:
        first, missing = self.model.rows, self.model.missing
        try:
            for trace in self.evaluation.run(examples, True) if scored else self.model.learn(examples):
                if trace is not None:
                    self._record(trace, examples, self.model.rows - first)
                self.interrupts.check()
        except (KeyboardInterrupt, ClosedPipe):
            # The model counts a batch's missing values at its start, and a later run will count those of the rest.
            self.model.missing = missing + examples.missing + missing_values(examples[: self.model.rows - first])
            raise

    def _record(self, trace: Trace, examples: Examples, end: int) -> None:
        if self.writer:
            tags = None if examples.tags is None else examples.tags[end - len(trace) : end]
            if self.writer.streaming:
                self.interrupts.during(self.writer.write, trace, tags)
            else:
                self.writer.write(trace, tags)
        if self.model.recipe.online and self.training.predictions != "-":
            self.progress.print_rows([self.evaluation])

    def _give_account(self, json: bool, interrupted: bool) -> None:
        training, progress, model = self.training, self.progress, self.model
        totals = progress.totals(self.evaluation)
        result = scores(self.evaluation) | totals | {"passes": self.bookmark.passes, "rows_seen": model.rows}
        progress.say(*summary_lines([self.evaluation], totals))
        self.labels.warn_of_lookalikes(model.classes)
        if not model.recipe.online:
            progress.say("That is training error: a batch method is scored after it has learned the rows.")
        if self.evaluation.name == "portfolio":
            result["wealth"] = further_facts(model)["wealth"]
            progress.say(f"Wealth: {number(result['wealth'])}")
        if interrupted:
            fate = f"They are saved in {training.model}; go on with --resume and --skip-learned."
            say(f"Interrupted after {counted(self.bookmark.position, 'row')}. {fate * bool(training.model)}".strip())
        elif training.model:
            progress.say(f"Saved the model in {training.model}")
        certificate = self._certify() if self.kept and not interrupted else None
        if certificate:
            result["certificate"] = certificate.as_dict()
            say(*[] if json and progress.quiet else ["", *str(certificate).splitlines()])
        if training.report and not interrupted:
            from winnow.report.page import write_report

            write_report(training.report, self.source.name, [self.evaluation], totals, certificate)
            progress.say(f"Wrote the report to {training.report}")
        if json:
            show_json(result | {"interrupted": interrupted})

    def _certify(self) -> Any:
        """A second run, since the theorems want the classes known from the start, and the whole trace."""
        from winnow.certificates import certify_examples

        assert self.kept is not None
        fresh = Model(self.model.recipe)
        fresh.features = self.model.features
        self.labels.declare_in(fresh.classes)
        return certify_examples(fresh, self.kept.parts)
