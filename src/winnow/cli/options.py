"""The options of the commands, in groups. Each field of a group is one option of every command that takes the group."""

import dataclasses
from typing import Annotated, Any

from typer import Argument, Option

Data = Annotated[
    list[str],
    Argument(
        metavar="DATA",
        help="CSV, TSV, Parquet, JSON Lines, svmlight or VW text (also gzipped), .npz, or - for standard input.",
    ),
]
Json = Annotated[bool, Option("--json", help="Print the result as one JSON object on standard output.")]
Report = Annotated[str | None, Option(metavar="FILE.html", help="Write a self-contained page about the run.")]
Tags = Annotated[bool, Option("--tags", help="Give the predictions a tag column even if the first rows have no tags.")]
Task = Annotated[
    str | None, Option(metavar="classify|regress", help="By default the learner or the first labels decide.")
]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="KEY=VALUE", help="A setting of the learner; see winnow list.")
]


@dataclasses.dataclass
class Reading:
    """The fields of `ReadOptions`."""

    label: Annotated[str | None, Option(metavar="COLUMN", help="The column of a table that holds the label.")] = None
    weight: Annotated[str | None, Option(metavar="COLUMN", help="The column that holds each row's importance.")] = None
    classes: Annotated[list[str] | None, Option(metavar="A,B,...", help="Declare the classes beforehand.")] = None
    format: Annotated[
        str | None,
        Option(metavar="NAME", help="csv, tsv, parquet, jsonl, svmlight, vw or npz. By default the extension says."),
    ] = None
    columns: Annotated[
        list[str] | None, Option(metavar="A,B,...", help="Name the columns of a table that has no header.")
    ] = None
    skip_bad_rows: Annotated[bool, Option("--skip-bad-rows", help="Go on past a bad row, and count it.")] = False
    delimiter: Annotated[str | None, Option(metavar="CHAR", help="What separates the cells of a table.")] = None
    decimal: Annotated[str | None, Option(metavar="CHAR", help="The decimal mark: a point or a comma.")] = None
    quote: Annotated[str | None, Option(metavar="CHAR", help="What cells are quoted with; '' for nothing.")] = None
    header_line: Annotated[int | None, Option(metavar="N", help="The line that names the columns.")] = None
    date_format: Annotated[str | None, Option(metavar="FORMAT", help="How dates are written, as in %d/%m/%Y.")] = None
    encoding: Annotated[str, Option(metavar="NAME", help="The character encoding of a table.")] = "utf-8"


@dataclasses.dataclass
class Featuring:
    """The fields of `Encoding`."""

    text: Annotated[list[str] | None, Option(metavar="COLUMN", help="Read a column as a bag of words.")] = None
    word_pairs: Annotated[bool, Option("--word-pairs", help="Count neighbouring words as pairs too.")] = False
    categorical: Annotated[
        list[str] | None, Option(metavar="COLUMN", help="Read a column's numbers as mere names.")
    ] = None
    ignore: Annotated[list[str] | None, Option(metavar="COLUMN", help="Leave a column or namespace out.")] = None
    interactions: Annotated[
        list[str] | None,
        Option("--interact", "--interactions", metavar="A*B", help="Multiply two columns or namespaces; '*' for all."),
    ] = None
    bits: Annotated[int | None, Option(metavar="N", help="Hash the features into 2^N slots, to bound memory.")] = None

    def given(self) -> dict[str, Any]:
        """The settings that the user has made."""
        values = {key: value for key, value in vars(self).items() if value is not None and value is not False}
        return {key: tuple(value) if isinstance(value, list) else value for key, value in values.items()}


@dataclasses.dataclass
class Training:
    """What `winnow train` learns with, and what it writes."""

    learner: Annotated[str | None, Option(metavar="NAME", help="One from winnow list.  [default: auto]")] = None
    task: Task = None
    settings: Settings = None
    model: Annotated[str | None, Option(metavar="OUT", help="Save the model here.")] = None
    resume: Annotated[str | None, Option(metavar="MODEL", help="Go on from a saved model.")] = None
    skip_learned: Annotated[
        bool, Option("--skip-learned", help="With --resume, pass over the rows that its last run learned.")
    ] = False
    checkpoint_every: Annotated[int | None, Option(metavar="N", min=1, help="Also save after every N rows.")] = None
    passes: Annotated[
        int | None, Option(metavar="N", min=1, help="Read the data N times. Only the first pass is scored.")
    ] = None
    predictions: Annotated[
        str | None, Option(metavar="FILE", help="Write what each row was predicted to be, as CSV; - to print it.")
    ] = None
    tags: Tags = False
    report: Report = None
    certify: Annotated[
        bool, Option("--certify", help="Set the loss beside its proven bound. Keeps the rows in memory.")
    ] = False


@dataclasses.dataclass
class Cluster:
    """With either option, each file is a partition, and a quoted pattern such as 'parts/*' stands for its files."""

    workers: Annotated[
        int | None, Option(metavar="N", min=1, help="Share the files among N local processes, with Dask.")
    ] = None
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Share the files among the workers of a Dask cluster.")
    ] = None


@dataclasses.dataclass
class Display:
    json: Json = False
    quiet: Annotated[bool, Option("--quiet", help="Print only warnings and errors on standard error.")] = False
