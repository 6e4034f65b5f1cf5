"""Reading in one thread while another learns."""

import contextlib
import queue
import threading
from collections.abc import Generator
from typing import Any, TypeVar

T = TypeVar("T")

_DEPTH = 4
_PATIENCE = 0.25  # Seconds to wait for a reader to stop. One that is waiting on a silent pipe is left behind.


def read_ahead(items: Generator[T, None, None]) -> Generator[T, None, None]:
    """The same items and the same error, made a few steps ahead in a thread that ends when this is closed."""
    ready: queue.Queue[Any] = queue.Queue(_DEPTH)
    closed = threading.Event()

    def produce() -> None:
        try:
            with contextlib.closing(items):
                for item in items:
                    ready.put(item)
                    if closed.is_set():
                        return
            ready.put(StopIteration())
        except BaseException as error:
            ready.put(error)

    thread = threading.Thread(target=produce, name="winnow reader", daemon=True)
    thread.start()
    try:
        while not isinstance(item := ready.get(), BaseException):
            yield item
        if not isinstance(item, StopIteration):
            raise item
    finally:
        closed.set()
        while not ready.empty():
            ready.get()
        thread.join(_PATIENCE)
