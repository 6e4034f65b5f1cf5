"""What can go wrong through no fault of the library. The command line prints these without a traceback."""

import difflib
import importlib
import math
import numbers
from collections.abc import Iterable
from types import ModuleType
from typing import Any


class WinnowError(ValueError):
    """A problem with data, a setting or a model file, described well enough to mend it."""


class SettingError(WinnowError):
    """A setting, or a pairing of settings, that makes no sense."""


class DataError(WinnowError):
    """Input that cannot be read or learned from."""


class RowError(DataError):
    """One bad row, counted from 0 within its batch. Whoever knows the file and the line puts them in its place."""

    def __init__(self, row: int, cause: str) -> None:
        super().__init__(row, cause)
        self.row, self.cause = int(row), cause

    def __str__(self) -> str:
        return f"row {self.row}: {self.cause}"


class rows_from:
    """Within it, the row of an error is counted from `start`."""

    def __init__(self, start: int) -> None:
        self.start = start

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, RowError):
            raise RowError(self.start + error.row, error.cause) from None


class LimitError(WinnowError):
    """Input past a stated limit. The message names the way out."""


class ModelFileError(WinnowError):
    """A model file that is cut, altered or not ours."""


def suggest(word: object, choices: Iterable[object]) -> str:
    """A sentence to end an error with: the nearest choice, or else the first few."""
    names = {str(choice).casefold(): str(choice) for choice in choices}
    nearest = difflib.get_close_matches(str(word).casefold(), names, n=1)
    if nearest:
        return f"Did you mean {names[nearest[0]]!r}?"
    shown = [repr(name) for name in list(names.values())[:12]]
    return f"Choose from {', '.join(shown)}{', ...' if len(names) > len(shown) else ''}." if shown else ""


def choose(setting: str, value: object, choices: Iterable[str]) -> str:
    """`value` if it is one of `choices`, else an error that suggests the nearest."""
    choices = list(choices)
    if not isinstance(value, str) or value not in choices:
        raise SettingError(f"Unknown {setting} {value!r}. {suggest(value, choices)}")
    return value


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"This needs {module}. In a clone of winnow-learn, run: pip install '.[{extra}]'", name=module
        ) from error


def positive(setting: str, value: Any) -> float:
    """`value` as a float, if it is a positive finite number."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real) or not 0 < float(value) < math.inf:
        raise SettingError(f"{setting} must be a positive number, not {value!r}.")
    return float(value)


def whole(setting: str, value: Any, least: int = 1) -> int:
    """`value` as an int, if it is a whole number from `least`."""
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise SettingError(f"{setting} must be a whole number from {least}, not {value!r}.")
    return int(value)
