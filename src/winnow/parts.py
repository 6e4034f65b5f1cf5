"""Checks on a geometry, a loss or a family of the user's own, which say plainly what is wrong with it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from winnow._jit import Part
from winnow._jit.cache import is_ours
from winnow.errors import SettingError


def require_compiles(part: Part, methods: str, probe: Any) -> None:
    """`probe(part, x)` is a compiled call of these methods. If it fails, so would the loop, with pages of errors."""
    try:
        if not is_ours(type(part).__module__):
            probe(part, np.full(1, -1.0))
    except Exception as error:
        raise SettingError(
            f"{type(part).__name__}.{methods} cannot be compiled for one number. Use arithmetic and NumPy's ufuncs, "
            "with np.minimum, np.maximum or a factor such as (x > 0) in place of np.where and np.clip."
        ) from error


def require_laws(part: Part, laws: Mapping[str, Any]) -> None:
    for law, holds in laws.items():
        if not holds:
            raise AssertionError(f"{part!r} breaks a law: {law}.")
