"""A file, a gzipped file or a pipe, as blocks of whole lines."""

import codecs
from collections.abc import Iterator
from typing import Any, NamedTuple

from zlib_ng import zlib_ng

from winnow.errors import DataError, LimitError
from winnow.limits import MAX_LINE_BYTES

#: The bytes after a block that a parser may read, though it makes nothing of them.
PADDING = 128

_GZIP = b"\x1f\x8b"
_NOT_TEXT = {
    (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE): "the file is UTF-16 or UTF-32 text. Save it as UTF-8",
    (b"BZh91AY", b"\xfd7zXZ", b"\x28\xb5\x2f\xfd", b"PK\x03\x04"): "the file is compressed, but not by gzip. Unpack it",
}


class Block(NamedTuple):
    """`buffer[:end]` is whole lines, until the next block is asked for. They took up `size` bytes of the file."""

    buffer: bytearray
    end: int
    size: int


class _Source:
    """A file's bytes, unzipped if they are gzip. A read gives what has come in, without waiting for more."""

    def __init__(self, file: Any) -> None:
        self.file, self.pending = file, file.read(2)
        if self.pending == _GZIP[:1]:
            self.pending += file.read(1)
        self.taken = len(self.pending)
        self.unzipper = zlib_ng.decompressobj(31) if self.pending == _GZIP else None

    def readinto(self, room: memoryview) -> int:
        if self.unzipper or self.pending:
            data = self._unzipped(len(room)) if self.unzipper else self.pending
            room[: len(data)] = data
            self.pending = self.pending if self.unzipper else b""
            return len(data)
        self.taken += (count := self.file.readinto(room))
        return count

    def _unzipped(self, most: int) -> bytes:
        unzipper: Any = self.unzipper
        while True:
            if unzipper.eof and (rest := self.pending.lstrip(b"\0")):  # Members may follow one another.
                self.pending, self.unzipper = rest, (unzipper := zlib_ng.decompressobj(31))
            if not unzipper.eof:
                try:
                    data = unzipper.decompress(self.pending, most)
                except zlib_ng.error as error:  # type: ignore[misc]
                    raise DataError(f"the gzip data is damaged here or soon after ({error})") from None
                self.pending = unzipper.unused_data if unzipper.eof else unzipper.unconsumed_tail
                if data:
                    return data
                if self.pending:
                    continue
            self.pending = self.file.read(2**19)
            self.taken += len(self.pending)
            if not self.pending:
                if not unzipper.eof:
                    raise DataError("the gzip file is cut short")
                return b""


def blocks(file: Any, block_bytes: int) -> Iterator[Block]:
    """Read an unbuffered binary file. An error gives its cause only, and is about the line after the last block."""
    source, buffer = _Source(file), bytearray(max(block_bytes, 4) + PADDING)
    filled = taken = 0
    is_first = True
    while True:
        if filled > MAX_LINE_BYTES:
            raise LimitError(f"the line is longer than {MAX_LINE_BYTES:,} bytes. Does the file lack line feeds?")
        if filled == len(buffer) - PADDING:
            buffer = buffer + bytes(min(filled, MAX_LINE_BYTES + 1 - filled))
        room = memoryview(buffer)[filled : min(filled + max(block_bytes, 4), len(buffer) - PADDING)]
        count = source.readinto(room)
        end = buffer.rfind(b"\n", filled, filled + count) + 1
        filled += count
        if is_first:
            _check_text(bytes(buffer[: min(filled, 1024)]).partition(b"\n")[0])
        if filled and not count:
            buffer[filled : filled + 2] = b"\r\n"  # A bare line feed would hide a lone carriage return before it.
            end = filled = filled + 2
        if end:
            if is_first and buffer.startswith(codecs.BOM_UTF8):
                buffer[:3] = b"   "
            yield Block(buffer, end, source.taken - taken)
            buffer[: filled - end] = buffer[end:filled]
            filled, taken, is_first = filled - end, source.taken, False
        if not count:
            return


def _check_text(beginning: bytes) -> None:
    for signatures, cause in _NOT_TEXT.items():
        if beginning.startswith(signatures):
            raise DataError(cause)
    if b"\0" in beginning:
        raise DataError("the file has zero bytes in it, so it is binary or UTF-16, and not UTF-8 text")
