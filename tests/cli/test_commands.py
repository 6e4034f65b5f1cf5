import csv
import dataclasses
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import winnow as library
from winnow import store
from winnow.cli.digits import Digits
from winnow.cli.options import Featuring, Reading
from winnow.features.encoder import Encoding
from winnow.learners import CATALOG
from winnow.readers.options import ReadOptions


def rows_of(text):
    return list(csv.reader(text.splitlines(keepends=True)))


def write_labels(labels):
    Path("labels.vw").write_text("".join(f"{label} | a:{t % 7}\n" for t, label in enumerate(labels)))


def test_every_reading_and_encoding_setting_is_an_option():
    for group, target in (Reading, ReadOptions), (Featuring, Encoding):
        assert {f.name for f in dataclasses.fields(group)} == {f.name for f in dataclasses.fields(target)}


def test_train_then_predict_agrees_with_python(winnow):
    trained = winnow("train data.csv --label y --model m --json")
    assert {"rows": 400, "features": 3, "missing": 40}.items() <= trained.json.items()
    assert trained.json["error_rate"] < 0.1 < trained.json["baselines"]["constant"]["error_rate"]
    assert re.search(r"number +a, b, c", trained.err) and "previous label" in trained.err
    assert re.findall(r"^ +(\d+) ", trained.err, re.MULTILINE) == [str(2**k) for k in range(9)]
    header, *rows = rows_of(winnow("predict data.csv --model m").out)
    X = np.genfromtxt("data.csv", delimiter=",", skip_header=1)[:, :3]
    assert header == ["prediction", "p_no", "p_yes"]
    assert [row[0] for row in rows] == library.load("m").predict(X).tolist()
    assert [list(map(float, row[1:])) for row in rows] == library.load("m").predict_proba(X).tolist()
    assert winnow("predict data.csv --model m --json").json["log_loss"] < trained.json["log_loss"]


def test_training_predictions_have_all_probabilities_only_for_declared_classes(winnow):
    undeclared = rows_of(winnow("train data.vw --predictions -").out)
    declared = rows_of(winnow("train data.vw --predictions - --classes=-1,1").out)
    assert (undeclared[0], declared[0]) == (["prediction", "probability"], ["prediction", "p_-1", "p_1"])
    assert len(undeclared) == len(declared) == 401
    assert {row[0] for row in declared[1:]} == {"1", "-1"}


def test_word_classes_of_vw_text_are_remembered(winnow):
    write_labels(["cat", "dog"] * 5)
    winnow("train labels.vw --classes cat,dog --model m")
    winnow("train labels.vw --resume m --model m")
    assert winnow("predict labels.vw --model m").out.startswith("prediction,p_cat,p_dog\n")


@pytest.mark.parametrize(("labels", "task"), [([0, 1, -1], "classify"), ([1, 2.5], "regress")])
def test_labels_decide_the_task(winnow, labels, task):
    write_labels(labels)
    result = winnow("train labels.vw --json").json
    assert result["task"] == task
    assert ({"rmse", "mae"} if task == "regress" else {"error_rate", "log_loss"}) <= result.keys()


def test_whole_numbers_need_a_task_or_a_learner(winnow):
    write_labels([1, 2, 3])
    assert "--task" in winnow("train labels.vw", status=2).err
    assert winnow("train labels.vw --learner perceptron --json").json["log_loss"] is None


def test_a_later_contradiction_names_its_line(winnow):
    write_labels([0, 1] * 600 + [0.5])
    assert "line 1201" in winnow("train labels.vw --model m", status=1).err
    assert not Path("m").exists()


def test_ids_are_refused_as_labels(winnow):
    write_labels(range(5000))
    assert "an id" in winnow("train labels.vw --task classify", status=1).err


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("train absent.vw", 1, "absent.vw"),
        ("train empty.vw", 1, "no rows"),
        ("train unlabelled.vw", 1, "no labels"),
        ("train unlabelled.vw --task regress", 1, "no labels"),
        ("train bad.vw", 1, "line 2"),
        ("train data.vw --learner winow", 2, "'winnow'"),
        ("train data.vw --learner mirror --set learnin_rate=1", 2, "'learning_rate'"),
        ("train data.vw --learner mirror --set fit_intercept=maybe", 2, "true or false"),
        ("train data.vw --learner mirror --set geometry=simplx", 2, "'simplex'"),
        ("train data.vw --learner winnow --task regress", 2, "only classify"),
        ("train data.vw --set passes=2", 2, "--passes"),
        ("train data.vw --json --predictions -", 2, "standard output"),
        ("train data.vw --checkpoint-every 5", 2, "--model"),
        ("train data.vw --certify --passes 2", 2, "--certify"),
        ("train data.vw --no-such-option", 2, "No such option"),
        ("predict data.vw --model data.csv", 1, "not a winnow model"),
        ("inspect absent", 1, "absent"),
        ("compare data.vw --learner winnow --learner forward", 2, "forward"),
        ("compare data.vw --learner winnow --set kk=1", 2, "'k'"),
    ],
)
def test_mistakes_get_a_message_and_a_status(winnow, line, status, words):
    for name, text in {"empty.vw": "", "unlabelled.vw": "| a\n", "bad.vw": "1 | a\n1 | a:3x\n"}.items():
        Path(name).write_text(text)
    assert words in winnow(line, status=status).err


def test_bad_rows_are_counted_when_skipped(winnow):
    Path("bad.vw").write_text("1 | a\n1 | a:3x\n-1 | b:nan\n")
    assert {"rows": 2, "skipped": 1, "missing": 1}.items() <= winnow("train bad.vw --skip-bad-rows --json").json.items()


def test_a_file_that_shares_no_feature_gets_no_predictions(winnow):
    winnow("train data.vw --model m")
    Path("other.vw").write_text("1 | x y z\n")
    refused = winnow("predict other.vw --model m", status=1)
    assert "shares no feature" in refused.err and not refused.out


def test_settings_reach_the_recipe_and_its_geometry(winnow):
    winnow("train data.vw --learner mirror --set p=4 --set geometry=pnorm --set fit_intercept=false --model m")
    settings = winnow("inspect m --json").json["settings"]
    assert {"geometry": "pnorm", "p": 4, "fit_intercept": False}.items() <= settings.items()
    winnow("train data.vw --resume m --set geometry=pnorm --set p=4")
    for option in "--set p=5", "--learner auto", "--task regress", "--bits 10":
        assert "conflicts with --resume" in winnow(f"train data.vw --resume m {option}", status=2).err
    winnow("train data.vw --learner winnow --set levels=0.5,0 --model w")
    assert store.load("w").recipe.levels == (0.5, 0)


def test_inspect_names_the_strongest_features(winnow):
    winnow("train data.vw --learner perceptron --model m")
    strongest = {each["feature"]: each["weight"] for each in winnow("inspect m --top 2 --json").json["strongest"]}
    assert strongest["a"] > 0 > strongest["b"]
    assert re.search(r"rows seen +400", winnow("inspect m").out)
    Path("wide.csv").write_text("narrow,wide\n" + "".join(f"{t % 2},{t % 7 * 10}\n" for t in range(50)))
    winnow("train wide.csv --learner online-pca --model pca")
    assert winnow("inspect pca --json").json["strongest"][0]["feature"] == "wide"


def test_compare_gives_what_each_learner_gives_alone(winnow):
    together = winnow("compare data.vw --learner auto --learner adaboost --json --learner", "mirror step=explicit").json
    alone = [winnow(f"train data.vw --json --learner {each}").json for each in ("auto", "adaboost")]
    alone.append(winnow("train data.vw --json --learner mirror --set step=explicit").json)
    assert [each["mistakes"] for each in together["learners"]] == [each["mistakes"] for each in alone]


def test_a_batch_method_gets_all_the_files_at_once(winnow):
    Path("twice.vw").write_text(Path("data.vw").read_text() * 2)
    joined, whole = (winnow(f"train {d} --learner adaboost --predictions -") for d in ("data.vw data.vw", "twice.vw"))
    assert joined.out == whole.out


def test_unsupervised_learners_need_no_label(winnow):
    Path("prices.csv").write_text("a,b\n1.1,0.9\n0.8,1.2\n")
    result = winnow("train prices.csv --learner portfolio --set learning_rate=1e-12 --predictions p.csv --json").json
    assert result["wealth"] == pytest.approx(1.0)
    assert rows_of(Path("p.csv").read_text())[:2] == [["prediction_1", "prediction_2"], ["0.5", "0.5"]]


def test_certify_sets_the_mistakes_beside_their_bound(winnow):
    result = winnow("train data.vw --learner perceptron --classes=-1,1 --certify --json").json
    assert result["certificate"]["holds"]
    assert result["mistakes"] == result["certificate"]["loss"] <= result["certificate"]["bound"]


def test_users_text_stays_text(winnow):
    labels = ["=1+1", "-3", '@a,"b"', "\x1b[31m[bold]"]
    with open("odd.csv", "w", newline="") as file:
        csv.writer(file).writerows([["\x1b]0;x\x07", "y"], *[[t % 4, labels[t % 4]] for t in range(200)]])
    shown = winnow("train odd.csv --label y --model m").err + winnow("inspect m").out
    assert "\x1b" not in shown and r"\x1b[31m[bold]" in shown
    predicted = {row[0] for row in rows_of(winnow("predict odd.csv --model m").out)[1:]}
    assert predicted == {"'=1+1", "-3", '\'@a,"b"', labels[3]}
    Path("tags.vw").write_text("1 '=cmd()| a\n-1 | b\n1 '-1.5e3| a\n")
    assert [row[1] for row in rows_of(winnow("train tags.vw --predictions -").out)] == ["tag", "'=cmd()", "", "-1.5e3"]


def test_long_outputs_have_the_same_digits_as_short_ones(rng):
    values = rng.integers(2**62, size=(260_000, 2)).view(float) * [1, -1]
    values[:5, 0] = 0.0, 1.0, 1e16, 1e-5, np.inf
    digits = Digits()
    for part in values, values[:5000], values[:3]:
        assert list(digits.rows(part)) == [f"{a!r},{b!r}" for a, b in part.tolist()]


def test_list_has_every_learner(winnow):
    assert re.findall(r"^(\S+) \(", winnow("list").out, re.MULTILINE) == list(CATALOG)
    assert "p=3.0" in winnow("list mirror").out
    assert winnow("--version").out == f"winnow {library.__version__}\n"


def test_the_demo_keeps_within_its_bounds(winnow):
    rows = re.findall(r"^  [\w ]*(?:Winnow|Perceptron) +([\d,]+) +([\d,]+)$", winnow("demo").out, re.MULTILINE)
    mistakes, bounds = np.array([[int(cell.replace(",", "")) for cell in row] for row in rows]).T
    assert (mistakes <= bounds).all() and (3 * mistakes[::2] < mistakes[1::2]).all() and len(rows) == 4


@pytest.mark.parametrize(
    ("line", "unwanted"), [("--help", {"numpy", "rich"}), ("train data.vw", {"sklearn", "rich", "pandas", "duckdb"})]
)
def test_commands_import_only_what_they_need(line, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "winnow", *line.split()]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert not unwanted & set(re.findall(r"\| +(\w+)$", imported, re.MULTILINE))
