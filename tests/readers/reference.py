"""Both sparse text formats in plain Python, and a comparison of the compiled parsers with it."""

import io
import math
import re
import warnings

import numpy as np

from winnow.features.encoder import Encoding
from winnow.features.vocabulary import CATEGORY, PLAIN, Vocabulary
from winnow.readers.options import ReadOptions
from winnow.readers.text.reader import TextReader

NUMBER = re.compile(rb"[+-]?(\d+(\.\d*)?|\.\d+)([eE][+-]?\d+)?")


class Bad(Exception):
    pass


def require(condition):
    if not condition:
        raise Bad


def finite(value):
    require(math.isfinite(value))
    return value


def number(token):
    require(NUMBER.fullmatch(token))
    return finite(float(token))


def is_nan(token):
    return re.fullmatch(rb"[+-]?nan", token, re.IGNORECASE)


def plain(name):
    return name.lstrip(b"0") or b"0" if name.isdigit() else name


def vw_line(line):
    """The head (label, importance, base), the tag, the values by (namespace, category, name), and the missing count."""
    if not line.strip(b" \t"):
        return None
    head, *groups = line.split(b"|")
    require(groups and b"\t" not in head)
    words, tag = re.findall(rb"[^ ]+", head), None
    if words and (words[-1].startswith(b"'") or not head.endswith(b" ")):
        tag = words.pop().removeprefix(b"'").decode(errors="replace") or None
    require(len(words) <= 3)
    head = [*map(number, words), *[None, 1.0, 0.0][len(words) :]]
    require(head[1] >= 0)
    values, missing = {}, 0
    for group in groups:
        heading, *tokens = re.split(rb"[ \t]", group)
        tokens, unnamed = [token for token in tokens if token], 0
        namespace, colon, scale = heading.partition(b":")
        require(not colon or (namespace and tokens))
        scale = number(scale) if colon else 1.0
        for token in tokens:
            name, colon, text = token.partition(b":")
            key, value = (namespace, b"", plain(name) or b"%d" % unnamed), scale
            unnamed += not name
            if is_nan(text):
                missing += 1
                continue
            if re.match(rb"[+-]?\.?\d", text):
                value = finite(number(text) * scale)
            elif colon:
                require(name and text[:1] not in b":" and not re.fullmatch(rb"[+-]?inf(inity)?", text, re.IGNORECASE))
                key, value = (namespace, plain(name), text), 1.0
            values[key] = finite(values.get(key, 0.0) + value)
    return head, tag, values, missing


def svmlight_line(line):
    tokens = re.findall(rb"[^ \t]+", line.partition(b"#")[0])
    if not tokens:
        return None
    label, values, missing = number(tokens.pop(0)), {}, 0
    for token in tokens[bool(tokens and re.fullmatch(rb"qid:\d+", tokens[0])) :]:
        index, _, text = token.partition(b":")
        key = b"", b"", plain(index)
        require(index.isdigit() and key not in values)
        values[key] = 0.0 if is_nan(text) else number(text)
        missing += bool(is_nan(text))
    return [label, 1.0, 0.0], None, values, missing


def expected(text, format):
    """The rows by line number, and the count of bad lines."""
    rows, bad = {}, 0
    for count, line in enumerate(re.split(rb"\r?\n", text.removeprefix(b"\xef\xbb\xbf")), 1):
        try:
            require(b"\r" not in line)
            if row := {"vw": vw_line, "svmlight": svmlight_line}[format](line):
                rows[count] = row
        except Bad:
            bad += 1
    return rows, bad


def parse(text, format, vocabulary, block_bytes=4096, grow=True, encoding=None, **options):
    text = text.encode() if isinstance(text, str) else text
    reader = TextReader("data", format, vocabulary, encoding or Encoding(), ReadOptions(**options), grow)
    return reader.read(io.BytesIO(text), block_bytes)


def by_name(batches, vocabulary):
    """Each row as a dict."""
    rows = [batch.X.row(t) for batch in batches for t in range(len(batch))]
    return [dict(zip(vocabulary.names(slots), values.tolist(), strict=True)) for slots, values in rows]


def compare(text, format, block_bytes):
    """Assert that the parser keeps the same rows as the reference, and no name from any other line."""
    rows, bad = expected(text, format)
    vocabulary = Vocabulary()
    with warnings.catch_warnings(action="ignore"):
        batches = list(parse(text, format, vocabulary, block_bytes, skip_bad_rows=True))
    assert [line for batch in batches for line in batch.lines] == list(rows)
    assert sum(batch.skipped for batch in batches) == bad
    assert sum(batch.missing for batch in batches) == sum(row[3] for row in rows.values())

    def slot(namespace, category, name):
        group = vocabulary.group(namespace) if namespace else PLAIN
        return vocabulary.slot(vocabulary.group(category, CATEGORY, group) if category else group, name, grow=False)

    named = set()
    for batch in batches:
        for t, line in enumerate(batch.lines):
            head, tag, values, _ = rows[line]
            found = [batch.labels[t], 1, 0]
            if batch.weights is not None:
                found[1:] = batch.weights[t], batch.base[t]
            np.testing.assert_allclose(found, np.array(head, float), rtol=5e-16, atol=1e-323)
            assert (None if batch.tags is None else batch.tags[t]) == tag
            slots, found = batch.X.row(t)
            values = {slot(*key): value for key, value in values.items()}
            assert len(set(slots)) == len(slots) and set(slots) <= set(values) and found.all()
            found = dict(zip(slots.tolist(), found.tolist(), strict=True))
            for key, value in values.items():
                assert math.isclose(found.get(key, 0), value, rel_tol=1e-14, abs_tol=1e-323)
            named |= set(values)
    assert named >= set(range(len(vocabulary)))
