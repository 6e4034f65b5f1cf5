"""Messages that arrive one by one, and the slips of a first day."""

import select
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from winnow import store

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs select on pipes")
MESSAGES = [
    f"spam\twin, now, a big prize number {t}" if t % 2 else f"ham\tsee you at lunch on day {t}" for t in range(60)
]
SMALL = "--label label --text text --learner perceptron"


@pytest.fixture
def spam(winnow):
    Path("sms.tsv").write_text("\n".join(["label\ttext", *MESSAGES, ""]))
    winnow(f"train sms.tsv {SMALL} --model spam")


def next_line(stream):
    assert select.select([stream], [], [], 60)[0], "no answer"
    return stream.readline().decode().strip()


@posix
@pytest.mark.parametrize(
    ("command", "lines"),
    [
        ("train - --format tsv --resume spam", ["label\ttext\nspam\twin a prize", "\tlunch"]),
        ("train - --columns label,text --resume spam", ["spam\twin, a prize", "ham\tlunch"]),
        ("train - --format jsonl --resume spam", ['{"text": "win a prize"}', '{"text": "lunch", "label": "ham"}']),
        ("predict - --columns text --model spam", ['"win,\ta prize', "lunch"]),
        ("predict - --format jsonl --model spam", ['{"text": "win a prize"}', '{"text": "lunch"}']),
    ],
)
def test_a_table_on_a_pipe_is_answered_line_by_line(spam, spawn, command, lines):
    process = spawn(f"{command} --predictions -")
    for line, answers in zip(lines, [["prediction", "spam"], ["ham"]], strict=True):
        process.stdin.write(line.encode() + b"\n")
        assert [next_line(process.stdout) for _ in answers] == answers
    process.stdin.close()
    assert process.wait(30) == 0


@posix
def test_lines_that_trickle_in_are_answered_and_teach_what_the_file_does(spam, spawn):
    process = spawn(f"train - --columns label,text {SMALL} --predictions - --model piped")
    process.stdin.write(MESSAGES[0].encode() + b"\n")
    assert [next_line(process.stdout) for _ in range(2)] == ["prediction", '""']
    for line in MESSAGES[1:]:
        process.stdin.write(line.encode() + b"\n")
        time.sleep(0.02)
    assert all(next_line(process.stdout) for _ in MESSAGES[1:])
    process.stdin.close()
    assert process.wait(30) == 0
    np.testing.assert_equal(store.load("piped").learner.state(), store.load("spam").learner.state())


@posix
def test_a_new_model_says_that_it_waits_and_judges_as_for_a_file(spawn):
    process = spawn("train - --format csv --label y --learner perceptron --model m --quiet")
    process.stdin.write(b"code,y\n1,a\n")
    assert "1,000 rows" in next_line(process.stderr)
    for _ in range(30):
        process.stdin.write(b"x,b\n")
        time.sleep(0.07)
    process.stdin.close()
    assert process.wait(30) == 0 and store.load("m").features.describe()["code"] == "category"


@posix
def test_a_row_of_totals_is_found_though_the_pipe_closes_late(winnow, spawn):
    Path("t.csv").write_text("city,n,y\nOslo,1,a\nRome,2,b\n")
    winnow("train t.csv --label y --learner perceptron --model m")
    process = spawn("predict - --format csv --model m")
    process.stdin.write(b"city,n\nOslo,1\n")
    assert next_line(process.stdout) == "prediction"
    process.stdin.write(b"Total,1\n")
    time.sleep(0.5)
    process.stdin.close()
    assert process.wait(30) == 1 and b"totals" in process.stderr.read()


def test_lines_without_a_header_are_told_the_option(spam, winnow):
    assert "--columns" in winnow("predict - --model spam", stdin="hello\n", status=2).err
    assert "--columns text" in winnow("predict - --format tsv --model spam", stdin="hello\nhi\n", status=1).err
    outcome = winnow("train - --format tsv --resume spam", stdin="ham\thello\nham\thi\n", status=1)
    assert "--columns label,text" in outcome.err
    assert "--columns" not in winnow("train sms.tsv --label labl", status=1).err
    assert "CSV and TSV" in winnow("train data.vw --columns a", status=2).err


@pytest.mark.parametrize(
    ("header", "option"), [("", ""), ("", "--header-line 0"), ("A;y\n", ""), ("old;names\n", "--header-line 1")]
)
def test_columns_can_be_named(winnow, header, option):
    Path("t.txt").write_text(header + "1,5;yes\n2,5;no\n")
    result = winnow(f"train t.txt --columns a,y --label y --learner perceptron --json {option}").json
    assert (result["rows"], result["features"]) == (2, 1)


def test_sentences_that_are_read_as_categories_get_a_warning(spam, winnow):
    Path("sms.jsonl").write_text("".join('{{"label": "{}", "text": "{}"}}\n'.format(*m.split("\t")) for m in MESSAGES))
    for path in "sms.tsv", "sms.jsonl":
        assert "--text 'text'" in winnow(f"train {path} --label label --learner perceptron --quiet").err
        assert not winnow(f"train {path} --label label --learner perceptron --categorical text --quiet").err


@pytest.mark.parametrize("twin", ["Spam", "spam.", "ｓｐａｍ"])
def test_labels_that_look_alike_get_a_warning(winnow, twin):
    Path("t.csv").write_text(f"a,y\n1,spam\n2,ham\n3,{twin}\n", encoding="utf-8")
    command = "train t.csv --label y --learner perceptron --quiet"
    assert "are two classes" in winnow(command).err
    assert not winnow(f"{command} --classes spam,ham,{twin}").err


def test_slips_are_told_the_way_out(winnow):
    np.savez("trials.npz", X=np.ones((4, 2, 2)), y=[0, 1, 0, 1])
    assert "--learner auto-matrix" in winnow("train trials.npz", status=1).err
    assert "--ignore A --ignore B" in winnow("train data.csv --label y --ignore a,b", status=1).err
    assert "--learner A --learner B" in winnow("compare data.vw --learner auto,winnow", status=2).err
