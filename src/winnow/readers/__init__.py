"""Files and pipes as streams of examples. Each format is imported when it is first read, so this module is light."""

import contextlib
import os
import sys
from collections.abc import Generator, Iterable, Iterator
from typing import TYPE_CHECKING, Any

from winnow.errors import DataError, SettingError, choose
from winnow.readers.ahead import read_ahead
from winnow.readers.options import ReadOptions

if TYPE_CHECKING:
    from winnow.features.encoder import Features
    from winnow.features.examples import Examples

#: The extensions that name each format. That of a text format may be followed by .gz.
FORMATS = {
    "csv": (".csv",),
    "tsv": (".tsv", ".tab"),
    "parquet": (".parquet", ".pq"),
    "jsonl": (".jsonl", ".ndjson", ".json"),
    "svmlight": (".svm", ".svmlight", ".libsvm"),
    "vw": (".vw",),
    "npz": (".npz",),
}
STDIN = "-"


def format_of(path: str, options: ReadOptions) -> str:
    if options.format is not None:
        return choose(
            "--format", {"svm": "svmlight", "libsvm": "svmlight"}.get(options.format, options.format), FORMATS
        )
    for format, extensions in FORMATS.items():
        if path.lower().removesuffix(".gz").endswith(extensions):
            return format
    if options.columns:
        return "tsv"  # Its delimiter is judged all the same.
    problem = "Standard input has no extension" if path == STDIN else f"The extension of {path} names no format"
    raise SettingError(
        f"{problem}. Give --format, as one of {', '.join(FORMATS)}. "
        "For plain messages or a table with no header, name the columns with --columns."
    )


def read(
    paths: Iterable[str | os.PathLike[str]], features: "Features", options: ReadOptions, grow: bool
) -> "Generator[Examples, None, None]":
    """The rows of the files in turn, read ahead in another thread. Unless `grow`, new features are left out.

    All the names are checked at once. An error in the data is raised after the rows before it have been yielded.
    """
    names = [os.fspath(path) for path in paths]
    for name in names:
        if name != STDIN and (os.path.isdir(name) or not os.access(name, os.R_OK)):
            cause = (
                "is a folder" if os.path.isdir(name) else "cannot be read" if os.path.exists(name) else "does not exist"
            )
            raise DataError(f"{name} {cause}.")
    sources = [(name, format_of(name, options)) for name in names]
    if options.columns and any(format not in ("csv", "tsv") for _, format in sources):
        raise SettingError("--columns is only for CSV and TSV. The other formats name their own features.")
    if (STDIN, "npz") in sources:
        raise SettingError("An .npz archive cannot be read from standard input. Give its path.")
    return read_ahead(batch for name, format in sources for batch in _read_one(name, format, features, options, grow))


def _read_one(path: str, format: str, features: "Features", options: ReadOptions, grow: bool) -> "Iterator[Examples]":
    if format == "npz":
        from winnow.readers.archive import read_archive

        yield from read_archive(path, features, options, grow)
    elif format in ("vw", "svmlight"):
        from winnow.readers.text.reader import read_text

        with _opened(path) as file:
            yield from read_text(file, "standard input" if path == STDIN else path, format, features, options, grow)
    else:
        from winnow.readers.tables import read_table

        yield from read_table(path, format, features, options, grow)


@contextlib.contextmanager
def _opened(path: str) -> Iterator[Any]:
    """Without a buffer, which would hold back a live line, and whose lock would keep the process from exiting."""
    with contextlib.ExitStack() as stack:
        if path == STDIN:
            file = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
        else:
            file = stack.enter_context(open(path, "rb", buffering=0))
        if sys.platform == "linux":
            import fcntl

            with contextlib.suppress(OSError):  # A pipe's usual 64 kB would make the batches small.
                fcntl.fcntl(file, fcntl.F_SETPIPE_SZ, 2**20)
        yield file
