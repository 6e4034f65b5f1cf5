"""A text file as blocks of whole lines, in UTF-8 with line feeds, whatever it was saved with."""

import codecs
import contextlib
import io
import select
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
from zlib_ng import gzip_ng, zlib_ng

from winnow.errors import DataError, LimitError, SettingError
from winnow.limits import MAX_LINE_BYTES

PEEK_BYTES = 2**16
# In seconds: a block from a pipe ends at a pause, or at a certain age if its lines trickle in without one.
_PAUSE, _OLDEST = 0.05, 0.25
# A pipe has this long to send its first rows before the wait is explained, and to close after a row of totals.
_PATIENCE = 3.0


class Block(NamedTuple):
    text: bytes
    first_line: int
    line_count: int


@contextlib.contextmanager
def open_bytes(path: str) -> Iterator[Any]:
    """Standard input gets a buffer of its own. A thread that waits in the usual one keeps the process from exiting."""
    if path != "-":
        with open(path, "rb") as file:
            yield file
        return
    stream = io.BufferedReader(getattr(sys.stdin.buffer, "raw", sys.stdin.buffer))  # type: ignore[type-var]
    try:
        yield stream
    finally:
        stream.detach()


@contextlib.contextmanager
def open_lines(path: str, source: str, encoding: str) -> Iterator["Lines"]:
    with open_bytes(path) as file:
        lines = Lines(file, source, encoding)
        try:
            yield lines
        finally:
            if lines.decoder:
                lines.decoder.detach()


class Lines:
    def __init__(self, raw: Any, source: str, encoding: str) -> None:
        self.raw, self.source, self.encoding, self.counted = raw, source, encoding, 0
        self.file = file = gzip_ng.GzipNGFile(fileobj=raw) if raw.peek(2)[:2] == b"\x1f\x8b" else raw
        try:
            is_utf8 = "".encode(encoding) is not None and codecs.lookup(encoding).name.startswith("utf-8")
        except LookupError:
            raise SettingError(f"Unknown encoding {encoding!r}. Try cp1252, latin-1 or utf-16.") from None
        self.decoder = None if is_utf8 else io.TextIOWrapper(file, encoding, newline="")
        self.live = sys.platform != "win32" and file is raw and is_utf8 and not raw.seekable()
        self.pending, self.line, self.started, self.ended = b"", 1, False, False
        #: Whether the last read stopped short for a slow pipe, and whether what was put back is no use without more.
        self._slow = self._wants_more = False

    def take(self, size: int) -> Block:
        """What was put back, and about `size` bytes more, or what a pipe has ready. It is empty only at the end."""
        text, self.pending = self.pending, b""
        may_do, self._wants_more = self.live and not self._wants_more, False
        while not self.ended:
            if may_do and (end := text.rfind(b"\n") + 1) and not self._arrives(0 if self._slow else _PAUSE):
                text, self.pending, self._slow = text[:end], text[end:], True
                break
            more = self._read(size)
            text, self.ended = text + more, not more
            if cut := more and max(text.rfind(b"\n"), text.rfind(b"\r", 0, -1)) + 1:
                text, self.pending = text[:cut], text[cut:]
                if not self.pending and (not self.live or self._arrives(0 if self._slow else _PAUSE)):
                    self.pending = self._read(io.DEFAULT_BUFFER_SIZE)
                    self.ended = not self.pending
                break
            if len(text) > MAX_LINE_BYTES:
                raise LimitError(f"{self.source}, line {self.line} is over {MAX_LINE_BYTES:,} bytes. Is it a table?")
        if not self.started:
            text, self.started = text.removeprefix(codecs.BOM_UTF8), True
        if b"\r" in text:
            text = text.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
        if text and not text.endswith(b"\n"):
            text += b"\n"
        self._check(text)
        block = Block(text, self.line, int(np.count_nonzero(np.frombuffer(text, np.uint8) == ord("\n"))))
        self.line += block.line_count
        return block

    def peek(self, count: int, enough: Callable[[bytes], bool], awaited: str) -> bytes:
        """At least the next `count` lines, if there are so many. They are still to be taken.

        A slow pipe is waited for only until its lines are `enough`. `awaited` tells the user what that takes.
        """
        size, deadline = PEEK_BYTES, time.monotonic() + _PATIENCE
        while True:
            block = self.take(size)
            self.put_back(block.text)
            if block.line_count >= count or self.ended or len(block.text) > MAX_LINE_BYTES:
                return block.text
            if self._slow and enough(block.text):
                return block.text
            if self._slow and awaited and ((left := deadline - time.monotonic()) < 0 or not self._arrives(left)):
                warnings.warn(f"Waiting for {self.source} to send {awaited}", stacklevel=1)
                awaited = ""
            size, self._wants_more = PEEK_BYTES + len(block.text), True

    def put_back(self, text: bytes, unfinished: bool = False) -> None:
        """Undo the taking of these last lines. If they are an `unfinished` row, the next block waits for more."""
        self.pending, self._wants_more = text + self.pending, unfinished
        self.line -= text.count(b"\n")

    def ends_here(self) -> bool:
        """Whether all has been taken. A pipe is given some time to close."""
        if self.live and not (self.ended or self.pending) and self._arrives(_PATIENCE):
            self.pending = self._read(io.DEFAULT_BUFFER_SIZE)
            self.ended = not self.pending
        return self.ended

    def progress(self) -> int:
        """The bytes of the file that have been read since the last call, or 0 for a pipe."""
        before, self.counted = self.counted, self.raw.tell() if self.raw.seekable() else 0
        return self.counted - before

    def _arrives(self, seconds: float) -> bool:
        return bool(select.select([self.raw], [], [], seconds)[0])

    def _read(self, size: int) -> bytes:
        if self.live:
            parts, self._slow = [self.raw.read1(size)], False
            deadline = time.monotonic() + _OLDEST
            while parts[-1] and (size := size - len(parts[-1])) > 0:
                if time.monotonic() > deadline or not self._arrives(_PAUSE):
                    self._slow = True
                    break
                parts.append(self.raw.read1(size))
            return b"".join(parts)
        try:
            return self.decoder.read(size).encode() if self.decoder else self.file.read(size)
        except UnicodeError as error:
            raise DataError(f"{self.source} is not {self.encoding} text ({error}). Try another --encoding.") from None
        except (EOFError, zlib_ng.error, gzip_ng.BadGzipFile) as error:  # type: ignore[misc]
            raise DataError(f"{self.source} is a cut or damaged gzip file after line {self.line}: {error}") from None

    def _check(self, text: bytes) -> None:
        try:
            if not text.isascii():
                text.decode()
        except UnicodeDecodeError as error:
            line = self.line + text.count(b"\n", 0, error.start)
            guess = "utf-16" if b"\0" in text[:100] else "cp1252"
            raise DataError(
                f"{self.source}, line {line}: this is not UTF-8 text. Name its encoding, as in --encoding {guess}."
            ) from None
        if self.line == 1 and text[:8].count(0) > 2:
            raise DataError(f"{self.source} is not UTF-8 text. Name its encoding, as in --encoding utf-16-le.")
