"""The commands and their help."""

import contextlib
import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

import winnow
from winnow.cli import terminal
from winnow.cli.options import Cluster, Data, Display, Featuring, Json, Reading, Report, Settings, Tags, Task, Training
from winnow.errors import SettingError, WinnowError

# Plain help, because importing Rich's renderers takes longer than all the rest of `--help`.
app = typer.Typer(rich_markup_mode=None, pretty_exceptions_enable=False, add_completion=False, no_args_is_help=True)


def command(function: Callable[..., None]) -> Callable[..., None]:
    """Register a command. A parameter that is a group of options stands for all of its fields."""
    declared = inspect.signature(function).parameters
    groups: dict[str, Any] = {
        name: parameter.annotation
        for name, parameter in declared.items()
        if dataclasses.is_dataclass(parameter.annotation)
    }
    parameters = [
        parameter.replace(kind=parameter.KEYWORD_ONLY)
        for name in declared
        for parameter in (inspect.signature(groups[name]).parameters.values() if name in groups else [declared[name]])
    ]

    @functools.wraps(function)
    def run(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{field.name: values.pop(field.name) for field in dataclasses.fields(group)})
        raise typer.Exit(_exit_status(functools.partial(function, **values)))

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return app.command(function.__name__.rstrip("_"))(run)


def _exit_status(work: Callable[[], None]) -> int:
    try:
        with terminal.notices(), contextlib.suppress(terminal.ClosedPipe):
            work()
    except KeyboardInterrupt:
        return 130
    except MemoryError:
        terminal.say("error: Out of memory. Hash the features with --bits, or give the learner a smaller budget.")
        return 1
    except (WinnowError, OSError, ModuleNotFoundError) as error:
        cause = str(error)
        if isinstance(error, OSError) and error.strerror:
            cause = f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror}."
        terminal.say(f"error: {cause}")
        return 2 if isinstance(error, SettingError) else 1
    return 0


def _show_version(asked: bool) -> None:
    if asked:
        terminal.show(f"winnow {winnow.__version__}")
        raise typer.Exit


@app.callback()
def _winnow(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version and exit.")
    ] = False,
) -> None:
    """Online learning with nothing to tune. Start with: winnow demo"""


@command
def demo() -> None:
    """Show what winnow does, with nothing to download."""
    from winnow.cli.demo import demo

    demo()


@command
def train(
    data: Data, training: Training, reading: Reading, featuring: Featuring, cluster: Cluster, display: Display
) -> None:
    """Learn from data, predicting each row before learning it.

    \b
    winnow train sms.tsv --label label --text text --model spam.model
    winnow train more.tsv --resume spam.model --model spam.model
    """
    if cluster != Cluster():
        from winnow.cli.cluster import train_on

        train_on(cluster, data, training, reading, featuring, display)
    else:
        from winnow.cli.train import train

        train(data, training, reading, featuring, display)


@command
def predict(
    data: Data,
    *,
    model: Annotated[str, typer.Option("--model", metavar="MODEL", help="A model saved by winnow train.")],
    output: Annotated[
        str | None,
        typer.Option("--output", "--predictions", metavar="FILE", help="Write here, not to standard output."),
    ] = None,
    tags: Tags = False,
    reading: Reading,
    cluster: Cluster,
    display: Display,
) -> None:
    """Predict with a saved model, and score it if there are labels."""
    if cluster != Cluster():
        from winnow.cli.cluster import predict_on

        predict_on(cluster, data, model, output, tags, reading, display)
    else:
        from winnow.cli.predict import predict

        predict(data, model, output, tags, reading, display)


@command
def inspect_(
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A model saved by winnow train.")],
    top: Annotated[int, typer.Option(metavar="N", min=1, help="How many of the strongest features to show.")] = 20,
    json: Json = False,
) -> None:
    """Show a model's settings, strongest features and spectrum."""
    from winnow.cli.inspect import inspect

    inspect(model, top, json)


@command
def compare(
    data: Data,
    *,
    learners: Annotated[
        list[str],
        typer.Option("--learner", metavar="NAME", help="A learner, with any settings of its own: 'winnow k=3'."),
    ],
    task: Task = None,
    settings: Settings = None,
    report: Report = None,
    reading: Reading,
    featuring: Featuring,
    display: Display,
) -> None:
    """Run several learners side by side, in one pass.

    \b
    winnow compare data.csv --label y --learner auto --learner 'mirror geometry=l1_ball'
    """
    from winnow.cli.compare import compare

    compare(data, learners, task, settings or [], report, reading, featuring, display)


@command
def list_(
    learner: Annotated[str | None, typer.Argument(metavar="[LEARNER]", help="Describe this one in full.")] = None,
) -> None:
    """List the learners and their settings."""
    from winnow.cli.listing import list_learners

    list_learners(learner)
