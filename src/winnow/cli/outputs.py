"""Checking, before any work is done, that each output can be written and would destroy nothing."""

import errno
import itertools
import os
import re
import tempfile
from collections.abc import Sequence
from pathlib import Path

from winnow.errors import SettingError

_PREDICTIONS = ("a file of predictions", rb'prediction(_\d+)?(\n|,(tag\n|(tag,)?(probability\n|"?p_|prediction_\d)))')
#: An existing file is replaced only if it begins as this option's own output does.
_KINDS = {
    "--model": ("a winnow model", rb"winnow model\n"),
    "--predictions": _PREDICTIONS,
    "--output": _PREDICTIONS,
    "--report": ("a winnow report", rb'(?s)<!DOCTYPE html>.*<meta name="generator" content="winnow'),
}


def check_outputs(outputs: dict[str, str | None], inputs: Sequence[str]) -> None:
    """`outputs` gives the path, if any, for each option."""
    paths = {option: path for option, path in outputs.items() if path is not None}
    for (option, path), (other, other_path) in itertools.combinations(paths.items(), 2):
        if _same_file(path, other_path):
            raise SettingError(f"{option} and {other} both name {path}. Give each a file of its own.")
    for option, path in paths.items():
        if not path or path == "-" and _KINDS[option] is not _PREDICTIONS:
            raise SettingError(f"{option} needs the name of a file.")
        if path != "-":
            if any(source != "-" and _same_file(path, source) for source in inputs):
                raise SettingError(f"{option} {path} would overwrite an input. Choose another name.")
            _check_path(option, path)


def _same_file(a: str, b: str) -> bool:
    if os.path.exists(a) and os.path.exists(b):
        return os.path.isfile(a) and os.path.samefile(a, b)
    return os.path.realpath(a) == os.path.realpath(b)


def _check_path(option: str, path: str) -> None:
    if os.path.isdir(path) or path.endswith(os.sep):
        raise IsADirectoryError(errno.EISDIR, f"{option} needs a file, not a folder", path)
    if os.path.exists(path):
        if not os.access(path, os.W_OK):
            raise PermissionError(errno.EACCES, f"{option} cannot be written: Permission denied", path)
        if not os.path.isfile(path):  # A pipe or a device.
            return
        kind, beginning = _KINDS[option]
        with open(path, "rb") as file:
            if (content := file.read(512)) and not re.match(beginning, content):
                raise SettingError(
                    f"{option} would overwrite {path}, which is not {kind}. Remove it, or choose another name."
                )
    try:
        tempfile.TemporaryFile(dir=Path(os.path.realpath(path)).parent).close()
    except OSError as error:
        raise OSError(error.errno, f"{option} cannot be written: {error.strerror}", path) from None
