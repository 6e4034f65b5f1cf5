"""The command line: each format beside its peer, each learner on each format, and the first run of each command."""

import gzip
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from sklearn.datasets import dump_svmlight_file

import winnow
from benchmarks.harness import Context, Result, command, read_all, seconds, vw_command, winnow_command
from benchmarks.streams import positive_rows, write_vw
from winnow.learners import LEARNER_OF

FORMATS = ("csv", "quoted.csv", "tsv", "csv.gz", "parquet", "jsonl", "svm", "vw", "npz")
_FRAME = "X = pandas.{}; y = X.pop('_label')"
# For what Vowpal Wabbit does not read. Of svmlight it gets the same rows in its own syntax.
_LOADERS = {
    "parquet": _FRAME.format("read_parquet(path)"),
    "jsonl": _FRAME.format("read_json(path, lines=True)"),
    "npz": "X, y = numpy.load(path).values()",
}
_SCRIPT = """import sys, numpy, pandas; path = sys.argv[1]; {}
from sklearn.linear_model import SGDClassifier; from sklearn.preprocessing import scale
SGDClassifier('log_loss', shuffle=False).partial_fit(scale(X), y, [-1, 1])"""


def write(folder: Path, format: str, task: str, rows: int) -> Path:
    """Rows of 30 numbers. A long file repeats its first 50,000."""
    path, repeats = folder / f"{task}.{format}", max(rows // 50_000, 1)
    X, y = positive_rows(task, min(rows, 50_000))
    X, y = X.round(6), 2 * y - 1 if task == "classify" else np.ones(len(X)) if y is None else y.round(6)
    frame = pd.DataFrame(X).add_prefix("x").assign(**{} if task == "unsupervised" else {"_label": y})
    if format == "parquet":
        pd.concat([frame] * repeats).to_parquet(path, index=False)
        return path
    if format == "npz":
        np.savez(path, X=np.tile(X, (repeats, 1)), y=np.tile(y, repeats))
        return path
    if format == "vw":
        write_vw(path, X, y)
    elif format == "svm":
        dump_svmlight_file(X, y, str(path))
    elif format == "jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        quoting, delimiter = int(format == "quoted.csv"), "\t" if format == "tsv" else ","
        frame.to_csv(path, index=False, sep=delimiter, quoting=quoting, compression=None)
    text = path.read_bytes()
    header = text.index(b"\n") + 1 if "sv" in format and format != "svm" else 0
    parts = [gzip.compress(part, 6) if format.endswith(".gz") else part for part in (text[:header], text[header:])]
    path.write_bytes(parts[0] + parts[1] * repeats)
    return path


def training(path: Path, name: str = "AutoClassifier") -> list:
    task, is_table = getattr(winnow, name).task, path.suffix not in (".vw", ".svm", ".npz")
    labels = [] if task == "unsupervised" else ["--task", task, *["--label", "_label"] * is_table]
    return ["train", path, "--learner", LEARNER_OF[name], *labels]


def formats(context: Context) -> Iterator[Result]:
    for format in FORMATS:
        for rows in (100, context.size(200_000), context.size(2_000_000)):
            if context.only not in (work := f"train on {format}, {rows:,} rows"):
                continue
            path = twin = write(context.scratch, format, "classify", rows)
            winnow_command(*(line := training(path)))  # Compiling is not timed.
            ours = seconds(lambda line=line: winnow_command(*line))
            reading = f"reading alone takes {seconds(lambda path=path: read_all(path), budget=1):.2g} s"
            if format in _LOADERS:
                script = _SCRIPT.format(_LOADERS[format])
                peer, theirs = "pandas and SGD", seconds(lambda s=script, p=path: command(sys.executable, "-c", s, p))
            else:
                twin = write(context.scratch, "vw", "classify", rows) if format == "svm" else path
                options = ["--csv", "--csv_separator", "\\t" if format == "tsv" else ","] * (twin.suffix != ".vw")
                options += ["-d", twin, "--loss_function", "logistic"]
                peer, theirs = "VW", seconds(lambda options=options: vw_command(*options))
            yield Result(work, ours, "s", peer, theirs, reading)
            path.unlink()


def learners(context: Context) -> Iterator[Result]:
    """Reading and learning overlap, so a command should take about as long as its start and the slower of the two."""
    rows, paths = context.size(50_000), dict[str, list[Path]]()
    for name in LEARNER_OF:
        if context.only not in (work := f"{name} on each format, {rows:,} rows: the slowest"):
            continue
        task, times = getattr(winnow, name).task, {}
        paths[task] = paths.get(task) or [write(context.scratch, format, task, rows) for format in FORMATS]
        for format, path in zip(FORMATS, paths[task], strict=True):
            line = training(path, name)
            times[format] = min(seconds(lambda line=line: winnow_command(*line), budget=0.01) for _ in range(2))
        X, y = positive_rows(task, rows)
        fit = seconds(lambda name=name, X=X, y=y: getattr(winnow, name)().fit(X, y), budget=0.1)
        notes = f"fit takes {fit:.2g} s; " + ", ".join(f"{format} {taken:.2g}" for format, taken in times.items())
        yield Result(work, max(times.values()), target=notes)


def first_runs(context: Context) -> Iterator[Result]:
    folder = context.scratch
    model, tables = (
        folder / "model",
        {t: write(folder, "csv", t, 1000) for t in ("classify", "regress", "unsupervised")},
    )
    table = tables["classify"]
    winnow_command(*training(table), "--model", model)
    lines = {f"train {name}": training(tables[getattr(winnow, name).task], name) for name in LEARNER_OF}
    (long := folder / "long").mkdir()
    lines |= {f"train on {format}": training(write(long, format, "classify", 5000)) for format in FORMATS}
    lines |= {
        "demo": ["demo"],
        "list": ["list"],
        "inspect": ["inspect", model],
        "predict": ["predict", table, "--model", model, "--output", folder / "predictions.csv"],
        "compare": ["compare", table, "--label", "_label", "--learner", "auto", "--learner", "mirror"],
        "train --certify": [*training(table, "MirrorClassifier"), "--certify"],
        "train --report": [*training(table), "--report", folder / "report.html"],
        "train --workers 2": [*training(table), "--workers", 2],
    }
    for name, line in lines.items():
        if context.only in (work := f"first run of {name}"):
            with mock.patch.dict(os.environ, NUMBA_CACHE_DIR=tempfile.mkdtemp(dir=folder)):
                start = time.perf_counter()
                winnow_command(*line)
                first, later = time.perf_counter() - start, seconds(lambda line=line: winnow_command(*line), budget=1)
            yield Result(work, first, target=f"15 s; later runs take {later:.2g} s")


def report(context: Context) -> Iterator[Result | None]:
    for rows in (context.size(200_000), context.size(2_000_000)):
        if context.only in (work := f"train with --report, {rows:,} rows"):
            line = training(write(context.scratch, "csv", "classify", rows))
            page = "--report", context.scratch / "report.html"
            yield context.race(
                work, lambda a=line, b=page: winnow_command(*a, *b), "without", lambda a=line: winnow_command(*a)
            )


def run(context: Context) -> Iterator[Result | None]:
    for part in (formats, learners, first_runs, report):
        yield from part(context)
