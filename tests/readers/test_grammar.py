"""What each kind of line means, and what each kind of mistake is called."""

import numpy as np
import pytest
from readers.reference import by_name, compare, parse

from winnow.errors import DataError
from winnow.features.encoder import Encoding
from winnow.features.vocabulary import Vocabulary

A = {"a": 1}
SOUND = {
    "vw": [
        ("+1 | a b:2.5", {"a": 1, "b": 2.5}, {}),
        ("1 2 0.5 | a", A, {"weights": 2, "base": 0.5}),
        ("1 0 | a", A, {"weights": 0, "base": 0}),
        ("1 'id7 | a", A, {"tags": "id7"}),
        ("1 id7| a", A, {"tags": "id7"}),
        ("1 12:30| a", A, {"tags": "12:30"}),
        ("1 2|n a", {"n^a": 1}, {"tags": "2"}),
        ("| a", A, {"labels": np.nan}),
        ("'id7 | a", A, {"labels": np.nan, "tags": "id7"}),
        ("\n1 | a\n\n", A, {}),
        ("   \n1 | a", A, {}),
        ("\ufeff1 | a\r\n", A, {}),
        ("1 |", {}, {}),
        ("1 |a b", {"a^b": 1}, {}),
        ("1 |n:2 a:3 b", {"n^a": 6, "n^b": 2}, {}),
        ("1 |n:2 a |n b", {"n^a": 2, "n^b": 1}, {}),
        ("1 |n:0 a", {}, {}),
        ("1 | a:0", {}, {}),
        ("1 |ab x |ac x", {"ab^x": 1, "ac^x": 1}, {}),
        ("1 || a", A, {}),
        ("1 | a:2|m b", {"a": 2, "m^b": 1}, {}),
        ("1 | a\tb", {"a": 1, "b": 1}, {}),
        ("1 | a a a:0.5", {"a": 2.5}, {}),
        ("1 | b a b:-1", A, {}),
        ("1 | a:1e-3 b:+2 c:.5 d:1E+2", {"a": 0.001, "b": 2, "c": 0.5, "d": 100}, {}),
        ("1 | c=red", {"c=red": 1}, {}),
        ("1 | c:red", {"c=red": 1}, {}),
        ("1 | c:red c=red:2", {"c=red": 1, "'c=red'": 2}, {}),
        ("1 |n:2 c:red", {"n^c=red": 1}, {}),
        ("1 | c:red|m b", {"c=red": 1, "m^b": 1}, {}),
        *[(f"1 | c:{text} b", {f"c={text}": 1, "b": 1}, {}) for text in ("nancy", "info", "e", "e5", "-", "x:y")],
        ("1 | a:nan", {}, {"missing": 1}),
        ("1 | a:1e39 b:1e-50 c:1e256", {"a": 1e39, "b": 1e-50, "c": 1e256}, {}),
        ("1 | :4 :5", {"0": 4, "1": 5}, {}),
        ("1 |n" + " :1" * 12 + " 11", {f"n^{k}": 1 for k in range(11)} | {"n^11": 2}, {}),
        ("1 | 7:2 007:3", {"7": 5}, {}),
        ("1 | a # hi", {"a": 1, "#": 1, "hi": 1}, {}),
        ('1 | "a b"', {'"a': 1, 'b"': 1}, {}),
        ("1 | a A é 7 262151 4294967303", dict.fromkeys(["a", "A", "é", "7", "262151", "4294967303"], 1), {}),
    ],
    "svmlight": [
        ("+1 1:2 3:4", {"1": 2, "3": 4}, {}),
        ("1.0 0:2 3:4", {"0": 2, "3": 4}, {}),
        ("0 3:4 1:2", {"1": 2, "3": 4}, {"labels": 0}),
        ("1 1:2 # hi", {"1": 2}, {}),
        ("1 1:2#hi", {"1": 2}, {}),
        ("# hi\n\n1 1:2", {"1": 2}, {}),
        ("\ufeff1\t1:2\t2:3", {"1": 2, "2": 3}, {}),
        ("  1   1:2  2:3  ", {"1": 2, "2": 3}, {}),
        ("1 qid:3 1:2", {"1": 2}, {}),
        ("1", {}, {}),
        ("1 1:1e-3 2:-2.5E+2 3:.5 4:+1", {"1": 0.001, "2": -250, "3": 0.5, "4": 1}, {}),
        ("1 1:0", {}, {}),
        ("1 1:nan", {}, {"missing": 1}),
        ("1 007:2", {"7": 2}, {}),
        ("1 2147483648:1", {"2147483648": 1}, {}),
    ],
}
BAD = {
    "vw": [
        ("1 id7 | a", "importance 'id7' is not a number"),
        ("1 -2 | a", "importance '-2' is negative"),
        ("1 2 x | a", "base 'x' is not a number"),
        ("1 2 0.5 7 | a", "too many words before the bar, at '7'"),
        ("cat | a", "'cat' is not a number.*--classes"),
        ("nan | a", "'nan' is not a number"),
        ("1,2 | a", "'1,2' is a multi-label"),
        ("1\t| a", "tab before the first bar, at '1'"),
        ("1\t2 | a", "tab before the first bar"),
        ("1 a:2 b:3", "no bar.*svmlight"),
        ("1", "no bar"),
        ("# hi", "no bar.*'#'"),
        ("1 |a:2", "'a:2'.*space is probably missing after the bar"),
        ("1 |:2 a", "':2'.*space is probably missing after the bar"),
        ("1 |n:x a", "scale.*'n:x'"),
        *[(f"1 | new {token} b", f"'{token}' starts as a number") for token in ("a:1,5", "a:3x", "t:12:30", "a:0x10")],
        *[(f"1 | a:{rest}", "no value after the colon in 'a:'") for rest in ("", " 3", " b")],
        *[(f"1 | a:{value}", f"'a:{value}' is infinite") for value in ("inf", "-Infinity", "1e999")],
        ("1 |n:1e200 a:1e200", "infinite"),
        ("1 | new a:1e308 a:1e308", "'a:1e308' add up to infinity"),
        ("1 | a\r1 | b", "carriage return.*'a'"),
    ],
    "svmlight": [
        ("1 1:2 1:3", "'1:3' is repeated"),
        ("1 123456789012:0 5:1 0123456789012:nan", "is repeated"),
        ("1 1:2 qid:3", "'qid:3' must be.*right after the label"),
        ("1 qid:x 1:2", "'qid:x' must be"),
        ("1:2 3:4", "'1:2'.*label is missing"),
        ("1,3 1:2", "'1,3' is a multi-label"),
        ("1, 3 1:2", "'1,'"),
        ("1:0.5 1:2", "'1:0.5'.*weights are not part"),
        ("1 cost:2 1:2", "'cost:2' is an example weight"),
        ("1 1:inf", "'1:inf' is infinite"),
        ("1 1:1e999", "'1:1e999' is infinite"),
        ("nan 1:1", "label 'nan'"),
        ("1 1:", "no value"),
        ("1 1", "'1' is not an index and a value"),
        ("1 1: 2", "no value"),
        ("1 1:1,5", "'1:1,5' is not a number"),
        ("1 1:1_000", "'1:1_000' is not a number"),
        *[(f"1 {token}", f"'{token}' is not a whole number from 0") for token in ("-1:2", "1.0:2", "a:2", ":2")],
        ("cat 1:2", "label 'cat' is not a number"),
        ("1 |f 1:2", "--format vw"),
        ("1 1:2\r1 2:1", "carriage return"),
    ],
}


def cases(table):
    return [(format, *case) for format, listed in table.items() for case in listed]


def rows_of(text, format, vocabulary=None, **options):
    vocabulary = Vocabulary() if vocabulary is None else vocabulary
    return by_name(list(parse(text, format, vocabulary, **options)), vocabulary)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("format", "text", "features", "others"), cases(SOUND))
def test_sound_line(format, text, features, others):
    vocabulary = Vocabulary()
    (batch,) = parse(text, format, vocabulary)
    assert by_name([batch], vocabulary) == [features]
    others = {"labels": 1, "missing": 0} | others
    assert batch.missing == others["missing"]
    for name in ("labels", "weights", "base", "tags"):
        np.testing.assert_equal(getattr(batch, name), [others[name]] if name in others else None)
    compare(text.encode(), format, 4)


@pytest.mark.parametrize(("format", "line", "cause"), cases(BAD))
def test_bad_line(format, line, cause):
    good = {"vw": "1 | 9:2\n", "svmlight": "1 9:2\n"}[format]
    text, vocabulary, batches = f"{good}\n{line}\n{good}", Vocabulary(), []
    with pytest.raises(DataError, match=f"^data, line 3: .*{cause}"):
        batches.extend(parse(text, format, vocabulary))
    assert by_name(batches, vocabulary) == [{"9": 2}] and len(vocabulary) == 1
    (batch,) = parse(text, format, vocabulary, skip_bad_rows=True)
    assert (batch.lines.tolist(), batch.skipped, len(vocabulary)) == ([1, 4], 1, 1)
    compare(text.encode(), format, 4)


def test_a_number_that_touches_the_bar_is_a_tag_and_warns_in_training():
    with pytest.warns(UserWarning, match="line 1.*space may be missing") as caught:
        batch, _ = parse("1|n a\n2|n a", "vw", Vocabulary())
    assert len(caught) == 1 and batch.tags[0] == "1" and np.isnan(batch.labels[0])


def test_declared_words_are_labels():
    (batch,) = parse("cat | a\n| a\nnan 2 | a\n", "vw", Vocabulary(), classes=("cat", "nan"))
    assert batch.labels.tolist() == ["cat", None, "nan"]
    with pytest.raises(DataError, match="'dog' is not one of the declared"):
        list(parse("dog | a", "vw", Vocabulary(), classes=("cat", "nan")))
    assert next(parse("+1.0 | a", "vw", Vocabulary(), classes=("1", "2"))).labels.tolist() == [1]


def test_header_of_counts():
    with pytest.raises(DataError, match="line 1.*header of counts"):
        rows_of("2 3 2\n1 1:1", "svmlight")


def test_line_ends():
    assert rows_of("1 1:2\r\n-1 2:1\r\n", "svmlight") == [{"1": 2}, {"2": 1}]
    assert rows_of("", "svmlight") == rows_of("\n", "vw") == []
    with pytest.raises(DataError, match="carriage return"):
        rows_of("1 1:2\r", "svmlight")


def test_an_index_is_one_feature_everywhere_and_predicting_adds_none():
    vocabulary = Vocabulary()
    rows_of("1 0:5 2:7", "svmlight", vocabulary)
    assert rows_of("1 2:7 3:1", "svmlight", vocabulary, grow=False) == [{"2": 7}]
    assert rows_of("1 | 2:7 c:red |n 2", "vw", vocabulary, grow=False) == [{"2": 7}]
    assert len(vocabulary) == 2


def test_ignore():
    encoding = Encoding(ignore=["n", "7", "c"])
    assert rows_of("1 |n a b:nan |m 7 | 7 8 c:red", "vw", encoding=encoding) == [{"m^7": 1, "8": 1}]
    assert rows_of("1 7:1 8:1", "svmlight", encoding=Encoding(ignore=["7"])) == [{"8": 1}]
    with pytest.warns(UserWarning, match="'usr'.*Did you mean 'user'"):
        rows_of("1 |user a", "vw", encoding=Encoding(ignore=["usr"]))
