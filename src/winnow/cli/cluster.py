"""`winnow train` and `winnow predict` on a Dask cluster, with a file for each partition."""

import collections
import contextlib
import copy
import io
import pickle
import re
from collections.abc import Iterator
from typing import Any

from winnow import readers, store
from winnow.cli.interrupts import Interrupts
from winnow.cli.labels import Labels
from winnow.cli.models import beginning
from winnow.cli.options import Cluster, Display, Featuring, Reading, Training
from winnow.cli.outputs import check_outputs
from winnow.cli.predictions import PredictionWriter, open_predictions
from winnow.cli.progress import Progress, scores, summary_lines
from winnow.cli.source import Source
from winnow.cli.terminal import ClosedPipe, say, show_json
from winnow.errors import DataError, ModelFileError, SettingError
from winnow.evaluate import Evaluation, Summary
from winnow.learners import LEARNER_OF
from winnow.learners.batch import Rows
from winnow.learners.merging import require_mergeable
from winnow.model import Model
from winnow.parallel.cluster import connected, shared, threads_of
from winnow.parallel.partitions import expanded, width_of
from winnow.parallel.rounds import Rounds
from winnow.readers.options import ReadOptions
from winnow.report.text import TITLES, as_given, counted, number

_NEEDS_ONE_PROCESS = ("predictions", "report", "certify", "checkpoint_every", "skip_learned")
_HEADER = re.compile(rb'(?:[^"\n]|"[^"]*")*\n')


def train_on(
    cluster: Cluster, data: list[str], training: Training, reading: Reading, featuring: Featuring, display: Display
) -> None:
    for name in _NEEDS_ONE_PROCESS:
        if getattr(training, name):
            raise SettingError(f"--{name.replace('_', '-')} follows one stream of rows, so it needs one process.")
    paths, progress = _paths(data, cluster), Progress(display)
    check_outputs({"--model": training.model}, paths)
    model, source, labels = _begin(paths, training, reading, featuring)
    evaluation, passes = _evaluation(model), training.passes or 1
    rows_before, missing_before = model.rows, model.missing
    progress.introduce(
        source, f"Learner {evaluation.name}, task {model.recipe.task}, {counted(len(paths), 'partition')}"
    )
    with connected(cluster.scheduler, cluster.workers) as client:
        rounds = Rounds(client, model, paths, source.options, labels.check)
        interrupts = Interrupts(nothing_to_lose=lambda: model.rows == rows_before)
        with interrupts.held_back():
            evaluation, interrupted = _learn_until_stopped(
                rounds, passes, evaluation, interrupts, progress, bool(training.model)
            )
            model = evaluation.model
            if not evaluation.summary.labelled:
                raise DataError(f"{source.name} has no labels, so there is nothing to learn.")
            if training.model:
                model.notes.pop("last_run", None)
                model.classes.numbers = {as_given(label): n for label, n in model.classes.numbers.items()}
                store.save(model, training.model)
    learned = model.rows - rows_before
    progress.missing = (model.missing - missing_before) * evaluation.summary.rows // learned
    progress.skipped = rounds.skipped
    totals = progress.totals(evaluation)
    progress.say(*summary_lines([evaluation], totals))
    progress.say(f"{counted(rounds.streams, 'stream')}, merged in {counted(rounds.merges, 'round')}")
    if interrupted:
        fate = f" They are saved in {training.model}." if training.model else ""
        say(f"Interrupted after {counted(learned, 'row')}.{fate}")
    elif training.model:
        progress.say(f"Saved the model in {training.model}")
    if display.json:
        run = {"passes": passes, "rows_seen": model.rows, "interrupted": interrupted}
        sharing = {"streams": rounds.streams, "rounds": rounds.merges, "model_bytes": rounds.model_bytes}
        show_json(scores(evaluation) | totals | run | sharing)
    if interrupted:
        raise KeyboardInterrupt


def _learn_until_stopped(
    rounds: Rounds, passes: int, evaluation: Evaluation, interrupts: Interrupts, progress: Progress, saves: bool
) -> tuple[Evaluation, bool]:
    """The model and its figures as of the last finished round, and whether a signal cut the next one short."""
    finished, measure, due = None, evaluation.summary.measures[0], 1
    try:
        for _ in interrupts.between(rounds.run(passes, evaluation.summary)):
            # A round changes the model before it waits for the workers. Unless it is to be saved, its counts will do.
            finished = copy.deepcopy(evaluation, {} if saves else {id(rounds.model): copy.copy(rounds.model)})
            if (rows := evaluation.summary.rows) >= due:
                figure, due = evaluation.summary.figures()[measure], 2 * rows
                progress.say(f"{counted(rows, 'row'):>18}  {TITLES[measure]} {number(figure)}")
    except KeyboardInterrupt:
        if finished is None or not finished.summary.labelled:
            raise
        return finished, True
    return evaluation, False


def _begin(
    paths: list[str], training: Training, reading: Reading, featuring: Featuring
) -> tuple[Model, Source, Labels]:
    """A model whose task and columns have been judged on the first rows."""
    with beginning(paths, training, reading, featuring) as (model, source, labels):
        require_mergeable(model.recipe)
        for examples in source.head():
            labels.check(examples)
    # How far the reader got beyond the first rows is a matter of timing, so what it found there is dropped.
    model.width = max(model.width, *map(width_of, source.head()))
    model.features = Model(model.recipe, model.features.encoding).features
    model.features.restore(source.features.state(model.width))
    return model, source, labels


def predict_on(
    cluster: Cluster, data: list[str], path: str, output: str | None, tags: bool, reading: Reading, display: Display
) -> None:
    if display.json and output == "-":
        raise SettingError("--json and --output - cannot share standard output.")
    paths, progress = _paths(data, cluster), Progress(display)
    check_outputs({"--output": output}, [*paths, path])
    output, model = output or (None if display.json else "-"), store.load(path)
    if model.learner is None:
        raise ModelFileError(f"{path} has learned nothing yet. Train it with --resume.")
    message, evaluation, known = pickle.dumps(model, protocol=5), _evaluation(model), False
    with contextlib.closing(Source(paths, model, reading, learn=False)) as source:
        source.head()
    tagged = tags or source.has_tags() if output else None
    with contextlib.ExitStack() as stack:
        client = stack.enter_context(connected(cluster.scheduler, cluster.workers))
        writer = stack.enter_context(open_predictions(output, False, False, None)) if output else None
        for text, summary, counts, found in _in_order(client, paths, shared(client, message), source.options, tagged):
            if writer and text:
                try:
                    writer.file.write(_HEADER.sub(b"", text, 1) if evaluation.summary.rows else text)
                except BrokenPipeError:
                    raise ClosedPipe from None
            evaluation.summary.absorb(summary)
            progress.missing, progress.skipped = progress.missing + counts.missing, progress.skipped + counts.skipped
            known |= found
        if not known:
            raise DataError(f"{source.name} shares no feature with the model's.")
    totals = progress.totals(evaluation)
    progress.say(*summary_lines([evaluation], totals)[1:])
    if display.json:
        show_json(scores(evaluation) | totals)


def _in_order(client: Any, paths: list[str], *arguments: Any) -> Iterator[Any]:
    """The result for each file, with only a few at a time under way or waiting."""
    waiting, most = collections.deque[Any](), 2 * len(threads_of(client))
    for path in paths:
        waiting.append(client.submit(_predict_file, path, *arguments, pure=False))
        if len(waiting) == most:
            yield waiting.popleft().result()
    while waiting:
        yield waiting.popleft().result()


def _predict_file(
    path: str, message: bytes, options: ReadOptions, tagged: bool | None
) -> tuple[bytes, Summary, Progress, bool]:
    """The predictions as CSV, unless `tagged` is None, their scores, the counts, and whether any feature was known."""
    model, text, counts, known = pickle.loads(message), io.BytesIO(), Progress(Display()), False
    writer = PredictionWriter(text, bool(tagged), model.classes.ordered()[0].tolist(), streaming=False)
    evaluation = Evaluation("", model)
    for examples in readers.read([path], model.features, options, grow=False):
        counts.count(examples)
        known, start = known or not isinstance(examples.X, Rows) or examples.X.stored().size > 0, 0
        for trace in evaluation.run(examples, learn=False):
            if tagged is not None:
                writer.write(trace, None if examples.tags is None else examples.tags[start : start + len(trace)])
            start += len(trace)
    return text.getvalue(), evaluation.summary, counts, known


def _paths(data: list[str], cluster: Cluster) -> list[str]:
    if cluster.workers and cluster.scheduler:
        raise SettingError("--workers starts a cluster and --scheduler joins one. Give only one of them.")
    if "-" in data:
        raise SettingError("Workers cannot read standard input. Give files, one for each partition.")
    return expanded(data)


def _evaluation(model: Model) -> Evaluation:
    return Evaluation(LEARNER_OF[type(model.recipe).__name__], model)
