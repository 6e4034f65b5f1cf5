"""The compiled parsers against plain Python, on text of any kind cut into blocks of any size."""

import math
import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from readers.reference import NUMBER, compare, parse

from winnow.features.encoder import Encoding
from winnow.features.vocabulary import Vocabulary

PIECES = [*b"1 0 7 007 12345678 123456789 - + . e 2.5 1e308 nan inf a qid ' : : | # \xff a_longer_name".split()]
PIECES += [b" "] * 6 + [b"\t", b"\r", b"\n", b"\r\n", b"\n1 ", b"\n1 |", b" 3:4", b" 123456789:1", b" a:-1"]


def values_of(tokens):
    batches = parse("".join(f"{token}\n" for token in tokens), "svmlight", Vocabulary(), 2**16)
    return np.concatenate([batch.labels for batch in batches])


@pytest.mark.parametrize("format", ["vw", "svmlight"])
@settings(max_examples=150)
@given(st.lists(st.sampled_from(PIECES), max_size=80), st.integers(4, 200))
def test_any_text_reads_as_in_the_reference(format, pieces, block_bytes):
    compare(b"".join(pieces), format, block_bytes)


@pytest.mark.parametrize("format", ["vw", "svmlight"])
def test_many_random_lines_read_as_in_the_reference(format, rng):
    compare(b"".join(PIECES[k] for k in rng.integers(len(PIECES), size=60_000)), format, 1000)


@given(st.from_regex(NUMBER, fullmatch=True).filter(lambda token: math.isfinite(float(token))))
def test_any_number_is_within_a_place_of_float(token):
    assert abs(values_of([token.decode()])[0] - float(token)) <= math.ulp(float(token))


@pytest.mark.parametrize("style", ["{!r}", "{:.7e}", "{:.17e}", "{:.40e}", "{:.6f}", "{:.330f}"])
def test_printed_floats(style, rng):
    anywhere = rng.integers(2**63 - 2**52, size=2000).view(float)
    numbers = [*anywhere.tolist(), *rng.normal(size=2000).tolist(), 5e-324, 2.0**53 + 2, 1e23, sys.float_info.max / 2]
    tokens = [style.format(number) for number in numbers]
    wanted = np.array([float(token) for token in tokens])
    np.testing.assert_array_max_ulp(values_of(tokens), wanted, 1)
    if style == "{!r}":
        normal = np.abs(wanted) >= sys.float_info.min
        assert np.array_equal(values_of(tokens)[normal], wanted[normal])


@pytest.mark.parametrize("bits", [None, 5])
@pytest.mark.parametrize("interactions", [(), ("a*b", "b*b"), ("*",)])
def test_blocks_make_no_difference(bits, interactions, rng):
    def words():
        return " ".join(f"{'w' * (k % 12)}{k}:{k % 3 + 1}" for k in rng.integers(300, size=rng.integers(5)))

    text = "".join(f"1 |a {words()} |b {words()} |c{t % 40} k:v{t % 7}\n" for t in range(150))
    results = []
    for block_bytes in (16, 300, 2**16):
        vocabulary = Vocabulary(bits)
        batches = list(parse(text, "vw", vocabulary, block_bytes, encoding=Encoding(interactions=interactions)))
        assert all(batch.X.slots[: batch.X.starts[-1]].max() < batch.X.width for batch in batches)
        rows = [batch.X.row(t) for batch in batches for t in range(len(batch))]
        assert all(len(set(slots)) == len(slots) for slots, _ in rows)
        results.append((rows, vocabulary.state(len(vocabulary))))
    np.testing.assert_equal(results[0], results[1])
    np.testing.assert_equal(results[0], results[2])


@pytest.mark.parametrize("format", ["vw", "svmlight"])
def test_a_line_far_longer_than_a_block(format, rng):
    tokens = " ".join(f"{k}:1" for k in rng.permutation(10_000))
    (batch,) = parse(f"1 {'|' * (format == 'vw')} {tokens}\n", format, Vocabulary(), 256)
    assert batch.X.row(0)[0].tolist() == list(range(10_000))


def test_nothing_is_read_out_of_bounds():
    chosen = "random_lines or far_longer or printed_floats"
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", __file__, "-k", chosen]
    done = subprocess.run(command, env=os.environ | {"NUMBA_BOUNDSCHECK": "1"}, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
