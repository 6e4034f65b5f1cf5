import csv
import gzip
import io
import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from winnow.features.encoder import Encoding, Features
from winnow.learners.batch import Space

CLEAN = "day,city,price,y\n2024-01-13,Paris,1234.5,yes\n2024-02-03,Oslo,-12.25,no\n2024-03-24,Paris,NA,no\n"
SEMICOLONS = CLEAN.replace(",", ";")

FORMS = {
    "byte-order mark": "\ufeff" + CLEAN,
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN[:-1],
    "blank rows": CLEAN.replace("yes\n", "yes\n\n  \n,,,\n") + "\n",
    "title": "Sales, by city\n\n" + CLEAN,
    "padded title": "Sales,,,\nExported,today,,\n,,,\n" + CLEAN,
    "comment": "# of, day, city, y\n" + CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "padding": CLEAN.replace(",", " , "),
    "trailing delimiter": CLEAN.replace("\n", ",\n"),
    "all quoted": "".join('"' + line.replace(",", '","') + '"\n' for line in CLEAN.split()),
    "decimal comma": SEMICOLONS.replace(".", ","),
    "thousands point": SEMICOLONS.replace(".", ",").replace("1234", "1.234"),
    "thousands space": SEMICOLONS.replace(".", ",").replace("1234", "1\xa0234"),
    "thousands comma": CLEAN.replace("1234.5", '"1,234.5"'),
    "accounts": CLEAN.replace("1234.5", "$1234.5").replace("-12.25", "(12.25)").replace("NA", "#DIV/0!"),
    "day first": CLEAN.replace("2024-01-13", "13/01/2024")
    .replace("2024-02-03", "3/2/2024")
    .replace("2024-03-24", "24/3/2024"),
    "gzip": gzip.compress(CLEAN.encode(), mtime=0),
}


@pytest.mark.parametrize("form", FORMS)
def test_a_table_reads_the_same_however_it_is_saved(read, form):
    clean, found = read(CLEAN, label="y"), read(FORMS[form], label="Y")
    assert clean.rows[1] == {
        "price": -12.25,
        "day^years": 8799 / 365.25,
        "day=Saturday": 1,
        "day=February": 1,
        "city=Oslo": 1,
    }
    assert (found.error, found.rows, found.labels) == (None, clean.rows, ["yes", "no", "no"])


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "is empty"),
        ("a,y\n", {}, "has no rows"),
        ("a,label\n1,2\n", {"label": "lable"}, "Did you mean 'label'"),
        ("a,a,y\n1,2,3\n", {}, "two columns named 'a'"),
        ("1.5,2\n2.5,3\n", {"label": None}, "--header-line"),
        ("7,2\n2,3\n", {"label": None}, "--header-line"),
        ("a;y\n1,234;1\n", {}, "--decimal"),
        ("a,y\n01/02/2024,1\n", {}, "--date-format"),
        ("a,y\ncafé,1\n".encode("cp1252"), {}, "line 2: this is not UTF-8 text. Name its encoding"),
        ("a,y\n1,1\n".encode("utf-16"), {}, "--encoding utf-16"),
        ("a,y\n1.5 kg,1\n2 kg,0\n", {}, "'1.5 kg' in column 'a' is not a number"),
        ("a,b,y\nx,1,1\nz,2,1\nTotal,3,2\n", {}, "line 4: it is a row of totals"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-9], {}, "damaged gzip"),
    ],
)
def test_messages_name_the_cause(read, content, options, message):
    assert message in read(content, **{"label": "y"} | options).error


def test_options_settle_what_is_ambiguous(read):
    assert read("a;y\n1,234;1\n", label="y", decimal=",").rows == [{"a": 1.234}]
    assert read("a;y\n1,234;1\n", label="y", decimal=".").rows == [{"a": 1234}]
    assert "a=February" in read("a,y\n01/02/2024,1\n", label="y", date_format="%d/%m/%Y").rows[0]
    assert read("a,y\ncafé,1\n".encode("utf-16"), label="y", encoding="utf-16").rows == [{"a=café": 1}]
    assert read("1.5,2\n2.5,3\n", label="1", header_line=0).rows == [{"0": 1.5}, {"0": 2.5}]


def test_a_missing_label_option_lists_the_columns(read):
    features = Features()
    features.needs_label = True
    assert "--label. Choose from 'day', 'city', 'price', 'y'" in read(CLEAN, features=features).error


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        ("1", "1 cell"),
        ("1,2,3", "3 cells"),
        ("oops,1", "'oops' in column 'a'"),
        ("1e999,1", "infinity"),
        ("1,x", "'x'"),
    ],
)
def test_a_bad_row_stops_the_file_or_is_counted(read, small_blocks, bad, cause):
    content = "a,y\n" + "1,0\n\n" * 100 + bad + "\n" + "2,1\n" * 50
    found = read(content, label="y")
    assert "t.csv, line 202: " in found.error and cause in found.error
    assert found.lines == list(range(2, 202, 2))
    found = read(content, label="y", skip_bad_rows=True)
    assert (found.error, len(found.rows), sum(batch.skipped for batch in found.batches)) == (None, 150, 1)


def test_late_decimals_and_quotes(read, small_blocks):
    assert read("a,c,y\n" + "1,x,0\n" * 200 + '1.6,"p,\nq",1\n', label="y").rows[-1] == {"a": 1.6, "c=p,\nq": 1}
    assert read("a;y\n" + "1;0\n" * 200 + "1,6;1\n", label="y").rows[-1] == {"a": 1.6}
    assert "--decimal" in read("a;y\n" + "1,5;0\n" * 200 + "1.6;1\n", label="y").error


def test_stray_quotes_swallow_no_rows(read):
    texts = ['"open at the start', "plain words", 'closed at the end"', '"both" and more', 'in "the" middle']
    content = "y\tt\n" + "".join(f"ham\t{text}\n" for text in texts)
    found = read(content, "t.tsv", Features(Encoding(text="t")), label="y")
    assert (found.error, found.lines) == (None, [2, 3, 4, 5, 6])
    assert found.rows[3] == {"t^both": 1, "t^and": 1, "t^more": 1}


@pytest.mark.parametrize("delimiter", ",;\t")
def test_cells_and_lines_agree_with_the_csv_module(read, small_blocks, delimiter):
    rng, file, expected, lines = np.random.default_rng(0), io.StringIO(), [], []
    writer = csv.writer(file, delimiter=delimiter)
    writer.writerow(["c", "x", "y"])
    for _ in range(150):
        name, x = "a" + "".join(rng.choice(list('ab,;"\n é'), rng.integers(6))) + "z", float(rng.normal())
        lines.append(file.getvalue().count("\n") + 1)
        writer.writerow([name, x, 1])
        expected.append({"x": x, f"c={name}": 1})
    found = read(file.getvalue(), label="y")
    assert (found.error, found.rows, found.lines) == (None, expected, lines)
    assert len(found.batches) > 10


def test_a_long_numeric_file_is_dense_and_exact(read):
    X = np.random.default_rng(0).normal(size=(3000, 3))
    found = read(pd.DataFrame(X, columns=list("aby")).to_csv(index=False), label="y")
    assert found.features.space == Space((2,))
    assert all(batch.X.dense for batch in found.batches)
    assert np.array_equal(np.vstack([batch.X.to_dense() for batch in found.batches]), X[:, :2])
    assert found.labels == X[:, 2].tolist()


@pytest.mark.parametrize("count", [100, 11_000])
def test_timestamps_in_any_spelling(read, count):
    when = pd.Series(pd.date_range("2024-01-12", periods=count, freq="37min"), name="t").where(lambda t: t.index != 5)
    expected = Features().encode(when.to_frame(), True).to_dense()
    for format in "%d/%m/%Y %H:%M", "%Y-%m-%dT%H:%M:%SZ":
        found = read(when.to_csv(index=False, date_format=format, na_rep="NA"))
        assert np.array_equal(found.batches[0].X.to_dense(), expected, equal_nan=True)


def test_labels(read):
    assert read("a,y\n1, None\n2,NA\n3,Mild\n4,\n", label="y").labels == ["None", "NA", "Mild", None]
    assert np.array_equal(read("a,y\n1,1\n2,NA\n3,2.5\n", label="y").labels, [1, np.nan, 2.5], equal_nan=True)
    assert read("a,y\n1,1\n2,None\n", label="y", classes=("1", "None")).labels == ["1", "None"]
    trained = read("a,y\n1,1\n2,other\n", label="y").features
    assert read("a,y\n1,1\n", features=trained, grow=False).labels == ["1"]


def test_predicting_matches_columns_by_name(read):
    trained = read("a,b,w,y\n1,2,3,4\n", label="y", weight="w")
    assert trained.batches[0].weights.tolist() == [3]
    assert trained.features.describe() == {"a": "number", "b": "number", "w": "weight", "y": "label"}
    found = read("note, B ,A\nhello,2,1\n", features=trained.features, grow=False)
    assert (found.rows, found.labels) == ([{"a": 1, "b": 2}], [])
    assert read("y,b,a\n7,2,1\n", features=trained.features, grow=False).labels == [7]
    assert "no column 'b'" in read("a,y\n1,2\n", features=trained.features, grow=False).error


def test_odd_headers_and_codes(read):
    assert read(",a\n0,1\n1,2\n").rows == [{"a": 1}, {"Unnamed: 0": 1, "a": 2}]
    assert read("0,1\n5,6\n").rows == [{"0": 5, "1": 6}]
    assert read("a\n1_1\n").rows == [{"a=1_1": 1}]
    assert read("t\nhi, you\n", features=Features(Encoding(text="t"))).rows == [{"t^hi": 1, "t^you": 1}]


def test_names_and_paths_are_only_text(read):
    read("wrong,y\n1,1\n", "d1.csv")
    name = "a'); DROP TABLE x; --"
    assert read(f'"{name}",y\n1,1\n', "d[1].csv", label="y").rows == [{name: 1}]


def test_parquet_and_json_lines_agree_with_csv(read, tmp_path):
    frame = pd.read_csv(io.StringIO(CLEAN), parse_dates=["day"])
    frame.assign(day=frame.day.dt.tz_localize("UTC"), city=frame.city.astype("category")).to_parquet(
        tmp_path / "[t].parquet"
    )
    clean = read(CLEAN, label="y")
    json_lines = frame.to_json(orient="records", lines=True, date_format="iso")
    for found in read(None, "[t].parquet", label="y"), read(json_lines, "t.jsonl", label="y"):
        assert (found.error, found.rows, found.labels) == (None, clean.rows, clean.labels)
    assert "cannot be read as Parquet" in read(CLEAN, "t.parquet").error


def test_json_lines_take_late_keys_and_report_bad_rows(read, small_blocks):
    content = '{"a": 1, "y": 0}\n' * 50 + json.dumps({"a": 1.6, "late": "x", "in": {"b": 2}, "y": 1}) + "\n"
    assert read(content, "t.jsonl", label="y").rows[-1] == {"a": 1.6, "late=x": 1, "in.b": 2}
    content += '{"a": "word"}\n{"a": \n{"a": 2}\n'
    found = read(content, "t.jsonl", label="y")
    assert len(found.rows) == 51 and "line 52: 'word' in column 'a' is not a number" in found.error
    assert read(content, "t.jsonl", label="y", skip_bad_rows=True).lines[-2:] == [51, 54]


def test_standard_input_needs_no_pandas():
    script = (
        "import sys; from winnow.features.encoder import Features; from winnow.readers.options import ReadOptions;"
        "from winnow.readers.tables import read_table;"
        "batches = read_table('-', 'csv', Features(), ReadOptions(label='y'), True);"
        "print(sum(map(len, batches)), 'pandas' in sys.modules)"
    )
    assert (
        subprocess.run([sys.executable, "-c", script], input=CLEAN, capture_output=True, text=True).stdout
        == "3 False\n"
    )


def test_nested_json_strings_that_spell_numbers_are_numbers(read):
    rows = [{"user": {"age": age, "home": {"floor": "2", "city": "Oslo"}}, "y": 1} for age in ("27", "31")]
    found = read("".join(json.dumps(row) + "\n" for row in rows), "t.jsonl", label="y")
    assert found.rows == [{"user.age": age, "user.home.floor": 2, "user.home.city=Oslo": 1} for age in (27, 31)]


def test_a_word_for_a_missing_number_is_still_a_class_or_a_category(read, small_blocks):
    found = read("size,extras,region\n" + "1.5,none,NA\nNA,roof,EU\nnone,none,NA\n" * 20, label="region")
    assert found.labels == ["NA", "EU", "NA"] * 20
    assert sum("extras=none" in row for row in found.rows) == 40


def test_an_empty_category_after_an_ignored_column(read):
    found = read("id,x,c,y\n1,2.5,,a\n2,3.5,u,b\n", features=Features(Encoding(ignore=["id"])), label="y")
    assert found.rows == [{"x": 2.5}, {"x": 3.5, "c=u": 1}]
