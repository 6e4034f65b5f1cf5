"""`winnow predict`."""

import contextlib
from collections.abc import Iterator

from winnow import store
from winnow.cli.options import Display, Reading
from winnow.cli.outputs import check_outputs
from winnow.cli.predictions import open_predictions
from winnow.cli.progress import Progress, scores, summary_lines
from winnow.cli.source import Source
from winnow.cli.terminal import show_json
from winnow.errors import DataError, ModelFileError, SettingError
from winnow.evaluate import Evaluation
from winnow.features.examples import Examples
from winnow.learners import LEARNER_OF
from winnow.learners.batch import Rows

_MOST_HELD_BACK = 100_000


def predict(data: list[str], path: str, output: str | None, tags: bool, reading: Reading, display: Display) -> None:
    if display.json and output == "-":
        raise SettingError("--json and --output - cannot share standard output.")
    check_outputs({"--output": output}, [*data, path])
    output = output or (None if display.json else "-")
    progress, model = Progress(display), store.load(path)
    if model.learner is None:
        raise ModelFileError(f"{path} has learned nothing yet. Train it with --resume.")
    evaluation = Evaluation(LEARNER_OF[type(model.recipe).__name__], model)
    with contextlib.ExitStack() as stack:
        source = stack.enter_context(contextlib.closing(Source(data, model, reading, learn=False)))
        source.head()
        writer = None
        if output:
            classes = model.classes.ordered()[0].tolist()
            writer = stack.enter_context(open_predictions(output, source.live, tags or source.has_tags(), classes))
        stack.enter_context(progress.bar(source.size, wanted=not (writer and writer.on_terminal)))
        for examples in _with_known_features(source):
            progress.count(examples)
            start = 0
            for trace in evaluation.run(examples, learn=False):
                if writer:
                    writer.write(trace, None if examples.tags is None else examples.tags[start : start + len(trace)])
                start += len(trace)
            progress.advance(examples.size, evaluation.summary.rows)
    totals = progress.totals(evaluation)
    progress.say(*summary_lines([evaluation], totals)[1:])
    if display.json:
        show_json(scores(evaluation) | totals)


def _with_known_features(source: Source) -> Iterator[Examples]:
    """The rows, unless none has a feature of the model's. A file's are held back for a while until one does."""
    batches, held = iter(source), []
    for examples in batches:
        held.append(examples)
        if not isinstance(examples.X, Rows) or examples.X.stored().size:
            yield from held
            yield from batches
            return
        if source.live or sum(map(len, held)) > _MOST_HELD_BACK:
            yield from held
            held.clear()
    first = source.features.names(range(min(len(source.features.vocabulary), 1)))
    known = "".join(f", such as {name!r}" for name in first)
    raise DataError(f"{source.name} shares no feature with the model's{known}.")
