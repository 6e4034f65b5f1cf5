import itertools
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from readers.reference import by_name, parse

from winnow.errors import LimitError, ModelFileError, SettingError
from winnow.features import names as name_table
from winnow.features.encoder import Encoding
from winnow.features.interactions import Interactions
from winnow.features.vocabulary import ABSENT, CATEGORY, PLAIN, Vocabulary
from winnow.learners.batch import Rows

NAMES = st.lists(st.binary(max_size=20) | st.sampled_from([b"", b"\0", b"a", b"a\0", b"a" * 8, b"a" * 9]))


def all_names(vocabulary):
    return vocabulary.names(range(len(vocabulary)))


def with_products(text):
    vocabulary = Vocabulary()
    list(parse(text, "vw", vocabulary, encoding=Encoding(interactions=["*"])))
    return vocabulary


@given(NAMES, st.integers(0, 30), NAMES)
def test_slots_follow_first_appearance_also_after_truncation(names, width, later):
    vocabulary, known = Vocabulary(), {}
    assert vocabulary.slots(PLAIN, names).tolist() == [known.setdefault(name, len(known)) for name in names]
    vocabulary.truncate(width)
    known = dict(itertools.islice(known.items(), width))
    assert vocabulary.slots(PLAIN, names, grow=False).tolist() == [known.get(name, ABSENT) for name in names]
    later = later + names
    assert vocabulary.slots(PLAIN, later).tolist() == [known.setdefault(name, len(known)) for name in later]


def test_many_names_never_collide_and_take_little_room():
    vocabulary, names = Vocabulary(), [f"feature{k}" if k % 2 else str(k) for k in range(400_000)]
    assert np.array_equal(vocabulary.slots(PLAIN, names), np.arange(len(names)))
    assert vocabulary.names([0, 399_999]) == ["0", "feature399999"]
    vocabulary.reserve(786_433 - len(names))  # Just past a doubling.
    assert (vocabulary.features.cells.nbytes + 12 * 786_433) / 786_433 < 55


def test_distinct_features_are_shown_apart():
    vocabulary = with_products("1 |n a | n^a c:red c=red a b a*b")
    assert len(set(all_names(vocabulary))) == len(vocabulary) == 7 + 28


def test_state_holds_only_the_first_slots_and_their_groups():
    vocabulary, short = Vocabulary(), Vocabulary()
    vocabulary.group("unused")
    for each in (vocabulary, short):
        each.slots(each.group("a long column", CATEGORY, each.group("n")), ["red", "ultramarine"])
    vocabulary.slot(vocabulary.group("later"), "another long name")
    np.testing.assert_equal(vocabulary.state(2), short.state(2))
    short.restore(vocabulary.state(1))
    assert all_names(short) == ["n^a long column=red"]
    assert all_names(pickle.loads(pickle.dumps(vocabulary))) == all_names(vocabulary)


def test_a_damaged_state_is_refused_or_harmless(rng):
    sound, refused = with_products("1 |n a_long_name b | another_long_name"), 0
    for _ in range(300):
        state, vocabulary = sound.state(len(sound)), Vocabulary()
        damaged = state[rng.choice(["words", "kinds", "pool"])].view(np.uint8)
        damaged[rng.integers(len(damaged))] = rng.integers(256)
        try:
            vocabulary.restore(state)
        except ModelFileError:
            refused += 1
        else:
            assert len(all_names(vocabulary)) == len(sound)
    assert refused > 100


def test_mapping_one_vocabulary_onto_another():
    mine, other = with_products("1 | x |n a_long_name"), with_products("1 |n a_long_name |m z | x")
    assert other.map_from(mine, grow=False).tolist() == [2, 0, 8, 5, 3]
    assert (mine.map_from(other, grow=False) == ABSENT).sum() == 4
    assert sorted(mine.map_from(other)) == list(range(9)) and len(mine) == 9


def test_hashed_slots_are_even_and_depend_on_the_names_alone():
    vocabulary, other = Vocabulary(8), Vocabulary(8)
    other.group("first")
    names = [str(k) for k in range(25_600)]
    slots = vocabulary.slots(vocabulary.group("n"), names)
    assert np.array_equal(slots, other.slots(other.group("n"), names, grow=False))
    assert (slots == vocabulary.slots(PLAIN, names)).mean() < 0.01
    assert np.bincount(slots).std() < 12 and len(vocabulary) == 256 and vocabulary.features.count == 0
    with pytest.raises(SettingError, match="bits"):
        Vocabulary(40)


def test_too_many_features(monkeypatch):
    monkeypatch.setattr(name_table, "MAX_FEATURES", 100)
    with pytest.raises(LimitError, match="bits"):
        Vocabulary().slots(PLAIN, map(str, range(101)))


@pytest.mark.parametrize(
    ("pairs", "products"),
    [
        (["b*a", "a*b"], {"b^z*a^x": 10, "b^z*a^y": 15}),
        (["a*a"], {"a^x*a^x": 4, "a^x*a^y": 6, "a^y*a^y": 9}),
        (["age*c", "b*c"], {"age*c=red": 7, "b^z*c=red": 5}),
    ],
)
def test_products(pairs, products):
    vocabulary, text = Vocabulary(), "1 |a x:2 y:3 |b z:5 | age:7 c:red\n1 | c:red age:7 |b z:5 |a y:3 x:2"
    rows = by_name(list(parse(text, "vw", vocabulary, encoding=Encoding(interactions=pairs))), vocabulary)
    assert rows == [{"a^x": 2, "a^y": 3, "b^z": 5, "age": 7, "c=red": 1} | products] * 2


def test_products_of_dense_rows_skip_missing_values_and_unknown_pairs():
    vocabulary, everything = Vocabulary(), Interactions(["*"])
    vocabulary.slots(PLAIN, "ab")
    rows = everything.expand(Rows.from_dense(np.array([[np.nan, 3]])), np.zeros(2), vocabulary, 2, True)
    np.testing.assert_equal(rows.to_dense(), [[np.nan, 3, 9]])
    rows = everything.expand(Rows.from_dense(np.array([[5, 2.0]])), np.zeros(2), vocabulary, 3, False)
    assert rows.to_dense().tolist() == [[5, 2, 4]] and all_names(vocabulary) == ["a", "b", "b*b"]


def test_mistakes_in_interactions():
    with pytest.raises(SettingError, match=r"'a\*b'"):
        Interactions(["ab"])
    with pytest.raises(SettingError, match="Did you mean 'age'"):
        Interactions(["agee*height"]).check(["age", "height"])
    with pytest.raises(LimitError, match="line 1.*products in one row"):
        with_products("1 | " + " ".join(map(str, range(5000))))
