"""Limits well above real use, so that a mistake ends in a quick message and not in a swapping machine."""

import os
import sys

from winnow.errors import LimitError

MAX_CLASSES = 10_000
MAX_FEATURES = 2**28
MAX_LINE_BYTES = 2**28
#: Up to this many bytes, nobody asks how much memory there is.
SURELY_FITS = 2**24


def memory_limit() -> int:
    """The most bytes that one learner's state may take: half of the machine's memory, or of the process's cap."""
    if sys.platform == "win32":
        return 2**33
    import resource

    machine = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    caps = [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    return min(size for size in (machine, *caps) if size > 0) // 2


def require_memory(size: float, what: str, way_out: str) -> None:
    """Refuse `what` at once if its `size` in bytes would not fit."""
    if size > SURELY_FITS and size > (limit := memory_limit()):
        raise LimitError(f"{what} would need {size / 1e9:,.1f} GB, and the limit is {limit / 1e9:,.1f} GB. {way_out}")
