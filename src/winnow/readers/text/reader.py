"""Running a parser over the blocks of a file: its buffers, its errors, and its rows as examples."""

import dataclasses
import importlib
import math
import re
import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np

from winnow._jit import Array
from winnow.errors import DataError, LimitError, suggest
from winnow.features.encoder import Encoding, Features
from winnow.features.examples import Examples
from winnow.features.interactions import Interactions
from winnow.features.sums import new_places
from winnow.features.vocabulary import PLAIN, Vocabulary
from winnow.learners.batch import Rows
from winnow.limits import require_memory
from winnow.readers.options import ReadOptions
from winnow.readers.text import faults
from winnow.readers.text.blocks import Block, blocks
from winnow.readers.text.scan import IGNORED, TOKEN_SIZE, Scan, find_stops

BLOCK_BYTES = 2**21
_BLOCK_BYTES_WITH_PRODUCTS = 2**15
_SHOWN_BYTES = 60

_ARRAYS: dict[str, Any] = {
    "text": np.uint8,
    "stops": np.int32,
    "tokens": np.int64,
    "token_values": np.float64,
    "token_fields": np.int32,
    "places": np.int64,
    "repeats": np.int32,
    "values": np.float64,
    "slots": np.uint32,
    "value_fields": np.int32,
    "starts": np.int64,
    "lines": np.int64,
    "tags": np.uint8,
}


def read_text(
    file: Any, source: str, format: str, features: Features, options: ReadOptions, grow: bool
) -> Iterator[Examples]:
    features.open_stream(grow)
    fixed = features.space.shape[0] if features.space and features.space.shape and not features.widens else None
    reader = TextReader(source, format, features.vocabulary, features.encoding, options, grow)
    reader.scan.keeps_zeros = features.keeps_missing
    for examples in reader.read(file):
        if grow and fixed is not None and examples.X.width > fixed:
            row, name = examples.X.row_of(int((examples.X.slots >= fixed).argmax())), features.names([fixed])[0]
            features.vocabulary.truncate(fixed)
            if row:
                yield dataclasses.replace(examples[:row], X=features.with_gaps(examples.X[:row].replace(width=fixed)))
            raise DataError(
                f"{examples.locate(row)}: {name!r} is a new feature, but the model was started for exactly {fixed}."
            )
        X = features.with_gaps(examples.X)
        # Gaps are counted as NaN later, and the values that the text calls missing are among them.
        yield examples if X is examples.X else dataclasses.replace(examples, X=X, missing=0)


class TextReader:
    """Reads one source of "vw" or "svmlight" text. Unless `grow`, new features are left out."""

    def __init__(
        self, source: str, format: str, vocabulary: Vocabulary, encoding: Encoding, options: ReadOptions, grow: bool
    ) -> None:
        self.source, self.format, self.skip_bad_rows = source, format, options.skip_bad_rows
        self.grammar = importlib.import_module(f"winnow.readers.text.{format}")
        self.interactions = Interactions(encoding.interactions or ())
        ignore = [encoding.ignore] if isinstance(encoding.ignore, str) else encoding.ignore or ()
        self.fields = self.interactions.fields | dict.fromkeys(map(str, ignore), IGNORED)
        are_words = format == "vw" and not all(map(_is_number, options.classes))
        self.classes = list(dict.fromkeys(options.classes)) if are_words else []
        self.stops = np.empty(0, np.int32)
        buffers: dict[str, Any] = {name: np.empty(0, dtype) for name, dtype in _ARRAYS.items()}
        self.scan = Scan(
            vocabulary,
            grow,
            classes=_table(self.classes),
            named=_table(list(self.fields)),
            named_fields=np.array(list(self.fields.values()), np.int64),
            named_seen=np.zeros(len(self.fields), bool),
            heads=np.empty((3, 0)),
            **buffers,
        )

    def read(self, file: Any, block_bytes: int | None = None) -> Iterator[Examples]:
        """The rows of an unbuffered binary file. Those before a bad line come out before its error."""
        pieces = blocks(file, block_bytes or (_BLOCK_BYTES_WITH_PRODUCTS if self.interactions else BLOCK_BYTES))
        while True:
            try:
                if (block := next(pieces, None)) is None:
                    break
                self._begin(block)
            except (DataError, LimitError) as error:
                raise type(error)(self._located(str(error))) from None
            yield from self._parse(block)
        if self.scan.grow:
            self._warn_of_unseen_names()

    def _begin(self, block: Block) -> None:
        """Find the block's separators, and make room for as many tokens. Pages that are not used cost nothing."""
        scan = self.scan
        scan.text = np.frombuffer(block.buffer, np.uint8)
        if len(self.stops) < len(block.buffer):
            require_memory(5 * len(block.buffer), "the line", "Does the file lack line feeds?")
            self.stops, scan.tags = np.empty(len(block.buffer), np.int32), np.empty(len(block.buffer), np.uint8)
        count, lines = find_stops(scan.text, block.end, self.grammar.MARK, self.stops)
        if len(scan.repeats) < count:
            require_memory(64 * count, "the line", "Does the file lack line feeds?")
            scan.tokens, scan.token_values = np.empty(TOKEN_SIZE * count, np.int64), np.empty(count)
            scan.token_fields, scan.repeats = np.zeros(count, np.int32), np.empty(count, np.int32)
        scan.stops, scan.places = self.stops[:count], new_places(0)
        scan.values, scan.slots = np.empty(count), np.empty(count, np.uint32)
        scan.value_fields = np.empty(count if self.interactions else 0, np.int32)
        scan.starts, scan.lines = np.zeros(lines + 1, np.int64), np.empty(lines, np.int64)
        scan.heads = np.empty((3, lines))
        scan.start = scan.stop = scan.rows = scan.tag_bytes = scan.missing = 0
        scan.has_weights = scan.has_zeros = False

    def _parse(self, block: Block) -> Iterator[Examples]:
        scan, vocabulary = self.scan, self.scan.vocabulary
        since, doubted, skipped, error = len(vocabulary), scan.doubtful_line, 0, None
        while (fault := self.grammar.parse(scan)) != faults.FINE:
            end = block.buffer.index(b"\n", scan.start)
            if fault == faults.NEEDS_ROOM:
                scan.places = new_places(max(scan.needed, len(scan.places) // 4))
                vocabulary.reserve(scan.needed * scan.grow, (end - scan.start) * scan.grow, groups=1)
                continue
            if fault == faults.INFINITE_SUM:  # It alone is found after names have been added.
                vocabulary.truncate(scan.known)
                scan.places.fill(-1)
            if not self.skip_bad_rows:
                error = DataError(self._located(self._cause(fault, bytes(block.buffer[scan.start : end]))))
                break
            scan.line, scan.start, skipped = scan.line + 1, end + 1, skipped + 1
            scan.stop = int(scan.stops.searchsorted(np.int32(end))) + 1
        if scan.grow and scan.doubtful_line and not doubted:
            warnings.warn(
                f"{self.source}, line {scan.doubtful_line}: the number that touches the bar is a tag, so the row has "
                "no label. A space may be missing before the bar.",
                stacklevel=1,
            )
        if scan.rows or skipped:
            yield self._examples(since, skipped, block.size)
        if error:
            raise error

    def _examples(self, since: int, skipped: int, size: int) -> Examples:
        scan, count = self.scan, self.scan.rows
        starts = scan.starts[: count + 1]
        values, slots, fields = (array[: starts[-1]] for array in (scan.values, scan.slots, scan.value_fields))
        rows = Rows(values, slots, starts, len(scan.vocabulary))
        if self.interactions:
            try:
                rows = self.interactions.expand(rows, fields, scan.vocabulary, since, scan.grow)
            except LimitError as error:
                raise LimitError(f"{self.source}, from line {scan.lines[0]}: {error}") from None
        elif scan.has_zeros and not scan.keeps_zeros:
            kept = np.flatnonzero(values)
            rows = Rows(values[kept], slots[kept], kept.searchsorted(starts), rows.width)
        labels, weights, base = scan.heads[:, :count]
        if self.classes:
            labels = np.array([*self.classes, None], object)[np.nan_to_num(labels, nan=-1).astype(int)]
        if not scan.has_weights:
            weights = base = None
        tags = _tags(scan.tags[: scan.tag_bytes]) if scan.tag_bytes > count else None
        return Examples(rows, labels, weights, base, tags, self.source, scan.lines[:count], scan.missing, skipped, size)

    def _located(self, cause: str) -> str:
        return f"{self.source}, line {self.scan.line}: {cause}{'' if cause[-1] in '.?' else '.'}"

    def _cause(self, fault: int, line: bytes) -> str:
        line, place = line.replace(b"\t", b" ").replace(b"\r", b" "), self.scan.blamed - self.scan.start
        words = line.replace(bytes([self.grammar.MARK]), b" ")
        before = words[:place].rstrip() if fault in (faults.LONE_CR, faults.TAB_IN_HEAD) else words[:place]
        token = before.rpartition(b" ")[2] + words[len(before) :].partition(b" ")[0] or words.strip().partition(b" ")[0]
        shown = repr(token[:_SHOWN_BYTES].decode(errors="replace")) + "..." * (len(token) > _SHOWN_BYTES)
        cause = faults.CAUSES[fault].format(token=shown)
        if fault == faults.BAD_LABEL and re.fullmatch(rb"[-+.\d]+,[-+.,\d]*", token):
            return f"{shown} is a multi-label list, and a row may have only one label"
        if self.format == "svmlight":
            if b"|" in line:
                return f"{cause}. If this is VW text, use --format vw"
            if self.scan.line == 1 and re.fullmatch(rb" *\d+( +\d+){1,3} *", line):
                return f"{cause}. If this line is a header of counts, remove it"
        elif fault == faults.BAD_LABEL:
            return f"{cause}. Declare labels that are words with --classes"
        return cause

    def _warn_of_unseen_names(self) -> None:
        """A stream may bring a name at any row, so only at its end is one known to match nothing."""
        vocabulary = self.scan.vocabulary
        for name, seen in zip(self.fields, self.scan.named_seen, strict=True):
            if not seen:
                known = vocabulary.group_names() or vocabulary.names(
                    range(0 if vocabulary.bits else len(vocabulary))[:999]
                )
                setting = "ignore" if self.fields[name] == IGNORED else "interactions"
                message = f"{self.source} has no namespace or feature {name!r}, which `{setting}` names."
                warnings.warn(f"{message} {suggest(name, known)}".strip(), stacklevel=1)


def _table(names: list[str]) -> Any:
    vocabulary = Vocabulary()
    if names:
        vocabulary.slots(PLAIN, names)
    return vocabulary.features


def _tags(text: Array) -> Array:
    return np.array([tag or None for tag in text.tobytes().decode(errors="replace").split("\n")[:-1]], object)


def _is_number(word: str) -> bool:
    try:
        return math.isfinite(float(word))
    except ValueError:
        return False
