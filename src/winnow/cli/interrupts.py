"""Ctrl-C and SIGTERM, held back until the model is whole."""

import contextlib
import signal
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

T = TypeVar("T")


class Interrupts:
    """A signal raises `KeyboardInterrupt` at the next `check`, or at once where that can do no harm."""

    def __init__(self, nothing_to_lose: Callable[[], bool]) -> None:
        self._nothing_to_lose = nothing_to_lose
        self._received = self._waiting = False

    @contextlib.contextmanager
    def held_back(self) -> Iterator[None]:
        handlers = {kind: signal.signal(kind, self._receive) for kind in (signal.SIGINT, signal.SIGTERM)}
        try:
            yield
        finally:
            for kind, handler in handlers.items():
                signal.signal(kind, handler)

    def check(self) -> None:
        if self._received:
            raise KeyboardInterrupt

    def during(self, wait: Callable[..., T], *arguments: Any) -> T:
        """Make a call that may block on a pipe for ever."""
        try:
            self._waiting = True
            self.check()
            return wait(*arguments)
        finally:
            self._waiting = False

    def between(self, items: Iterable[T]) -> Iterator[T]:
        """The items, where waiting for the next may be interrupted."""
        iterator = iter(items)
        while (item := self.during(next, iterator, None)) is not None:
            yield item

    def _receive(self, *_: object) -> None:
        self._received = True
        if self._waiting or self._nothing_to_lose():
            self._waiting = False  # A second signal must not cut the saving short.
            raise KeyboardInterrupt
