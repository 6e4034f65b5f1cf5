"""The compiled short cuts read just what the libraries read, whatever is in a block."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from winnow.features.cells import category
from winnow.features.encoder import Encoding, Features
from winnow.features.texts import Texts
from winnow.readers.tables import delimited, flat, json_lines, layout, lines, parser, plain

ODD_CELLS = ["", "NA", "?", " 1", "1e3", "-.5", "+2.", "1.2.3", "-", "nan", "inf", "é", "1\n", "12345678", "3.00", "\0"]
ODD_QUOTES = ['"', '""', '"1"', '"a""b"', '"a"b', 'a"b"', ' "a"', '"a" ', '"a\nb"', '"NA"', '"1{}2"', "1{}2", '" "']
ODD_VALUES = [
    *("null", "true", "false", "01", "+1", ".5", "1.", "1.e3", "-", "-0", "1e999", "NaN", "1E-2"),
    *("12345678901234567890", "", "1 2", '1,"e":2', "1}"),
    *('"1"', '""', '" a"', '"NA"', '"3.0"', '"a\\"b"', '"a,b}"', '"a\tb"', '"', "[1]", '{"z":1}'),
]


@pytest.fixture(autouse=True)
def short_blocks(monkeypatch):
    for module, name, value in [
        (delimited, "BLOCK_BYTES", 500),
        (delimited, "BYTES_A_COLUMN", 1),
        (json_lines, "BLOCK_BYTES", 500),
        (json_lines, "LONG_BLOCK", 500),
        (json_lines, "_JUDGED_ROWS", 50),
        (layout, "judged_rows", lambda width: 50),
        (lines, "PEEK_BYTES", 2000),
    ]:
        monkeypatch.setattr(module, name, value)


def table(rng, odd, quote, gap):
    words = [f"{quote}{word}{quote}" for word in ("é", "b", "", "a b", "x10")]
    rows = [
        [repr(rng.normal()), f"{rng.normal():.3f}", rng.choice(words), gap, rng.choice(words[:2])] for _ in range(900)
    ]
    for row in rows[::3]:
        row[3] = str(rng.integers(10**9))
    for row, cell in zip(range(300, 900, 20), odd, strict=False):
        rows[row][rng.integers(5)] = cell
    return rows


def outcomes(monkeypatch, owner):
    """Whether each try of the short cut succeeds."""
    found, split = [], owner.split
    monkeypatch.setattr(owner, "split", lambda *arguments: found.append(result := split(*arguments)) or result)
    return found


def assert_same(found, expected):
    assert (found.error, found.rows, found.lines) == (None, expected.rows, expected.lines)
    assert sum(batch.missing for batch in found.batches) == sum(batch.missing for batch in expected.batches)
    np.testing.assert_array_equal(found.labels, expected.labels)


@pytest.mark.parametrize("seed", range(16))
def test_delimited_text(read, monkeypatch, seed):
    rng, delimiter = np.random.default_rng(seed), ",;\t|"[seed % 4]
    odd = [cell.format(delimiter) for cell in rng.permutation(np.array(ODD_CELLS + ODD_QUOTES, object))]
    rows = [list("abcdy"), *table(rng, odd, '"' * (seed % 3 == 0), "?"), [""] * 5, *table(rng, [], "", "")[:30]]
    content, options = "".join(delimiter.join(row) + "\n" for row in rows), {"label": "ya"[seed % 2], "decimal": "."}
    expected, tries = read(content, skip_bad_rows=True, **options), outcomes(monkeypatch, plain.Splitter)
    monkeypatch.setattr(parser, "LONG_BLOCK", 1)
    assert_same(read(content, skip_bad_rows=True, **options), expected)
    assert any(tries) and not all(tries)


@pytest.mark.parametrize("seed", range(16))
def test_json_lines(read, monkeypatch, seed):
    rng, space = np.random.default_rng(seed), " " * (seed % 2)
    rows = table(rng, rng.permutation(ODD_VALUES).tolist(), '"', "null")
    pairs = ([f'"{key}":{space}{value}' for key, value in zip("abcdy", row, strict=True)] for row in rows)
    content = "".join("{" + f",{space}".join(row) + "}\n" for row in pairs)

    def again():
        features = Features(Encoding(ignore=["b"] * (seed % 3 == 0)))
        return read(content, "t.jsonl", features, label="ya"[seed // 8], skip_bad_rows=True)

    expected, tries = again(), outcomes(monkeypatch, flat)
    monkeypatch.setattr(json_lines, "_MANY_LINES", 0)
    monkeypatch.setattr(json_lines, "_FEW_LINES", 0)
    assert_same(again(), expected)
    assert any(tries) and not all(tries)


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.text("NA?10.-e\u0301é \xa0\t\0\x85\u2003\ud800", max_size=5), max_size=3))
def test_a_column_of_categories_is_read_as_each_cell_is(cells):
    assert Texts.of(cells).categories().tolist() == list(map(category, cells))


@pytest.mark.parametrize(
    "odd", [1, None, np.nan, pytest.param(10**400, id="huge"), "2024-01-02", " b", "NA", "3.0", [1], True]
)
@pytest.mark.parametrize("key", ["x", "c", "ignored"])
def test_dicts_with_the_same_keys(named, monkeypatch, key, odd):
    rows = [{"c": "ab"[t % 2], "x": t / 2, "ignored": t, 7: t % 3} for t in range(20)]
    rows[11][key] = odd

    def encoded():
        features = Features(Encoding(ignore=["ignored"]))
        try:
            examples = features.examples(rows, True)
        except ValueError as error:
            return str(error)
        return named(features, examples.X), examples.X.slots.tolist(), examples.missing

    expected = encoded()
    monkeypatch.setattr("winnow.features.dicts._MANY", 1)
    assert encoded() == expected
