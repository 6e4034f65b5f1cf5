import os
import signal
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from winnow import store
from winnow.errors import ModelFileError
from winnow.model import Model

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and limits")
SMALL = "--learner perceptron"


def interrupt_after(rows, monkeypatch):
    """Cut batches into stretches of 64 rows, and send Ctrl-C in the middle of the one that passes `rows`."""
    step = Model._step

    def interrupted(model, *arguments):
        before, trace = model.rows, step(model, *arguments)
        if before < rows <= model.rows:
            signal.raise_signal(signal.SIGINT)
        return trace

    monkeypatch.setattr("winnow.learners.base.Learner.batch_rows", 64)
    monkeypatch.setattr(Model, "_step", interrupted)


@pytest.mark.parametrize("data", ["data.vw", "data.csv --label y"])
@pytest.mark.parametrize("stop", [500, 1000])
def test_resuming_ends_with_the_model_of_an_unbroken_run(winnow, monkeypatch, data, stop):
    winnow(f"train {data} --learner mirror --model earlier")
    winnow(f"train {data} --resume earlier --passes 3 --model unbroken")
    with monkeypatch.context() as patch:
        interrupt_after(stop, patch)
        winnow(f"train {data} --resume earlier --passes 3 --model m", status=130)
    assert stop <= store.load("m").rows < stop + 64
    winnow(f"train {data} --resume m --model m --skip-learned")
    assert Path("m").read_bytes() == Path("unbroken").read_bytes()


def test_a_checkpoint_survives_a_bad_row_and_is_resumed(winnow):
    Path("log.vw").write_text(Path("data.vw").read_text() + "1 | a:3x\n")
    winnow("train log.vw --checkpoint-every 150 --model m", status=1)
    assert store.load("m").rows == 300
    Path("other.vw").write_text("1 | z\n")
    assert "other rows" in winnow("train other.vw --resume m --skip-learned", status=1).err
    assert winnow("train data.vw --resume m --model m --skip-learned --json").json["rows"] == 100
    winnow("train data.vw --model unbroken")
    assert Path("m").read_bytes() == Path("unbroken").read_bytes()
    assert winnow("train other.vw --resume m --skip-learned --json").json["rows_seen"] == 401


@posix
@pytest.mark.parametrize("option", ["--model", "--predictions", "--report"])
@pytest.mark.parametrize("target", ["data.vw", "data.csv", "soft", "hard"])
def test_an_output_never_overwrites_data(winnow, option, target):
    os.symlink("data.vw", "soft")
    os.link("data.vw", "hard")
    before = Path(target).read_bytes()
    assert "overwrite" in winnow(f"train data.vw {option} {target}", status=2).err
    assert Path(target).read_bytes() == before


def test_outputs_are_checked_before_training(winnow):
    assert "Reading" not in winnow("train data.vw --model absent/m", status=1).err
    assert "both name" in winnow("train data.vw --model m --predictions ./m", status=2).err
    for _ in range(2):
        winnow(f"train data.vw {SMALL} --model m --predictions p.csv")
    winnow("predict data.vw --model m --output m", status=2)


def test_a_failed_run_changes_no_file(winnow, folder):
    winnow(f"train data.vw {SMALL} --model m --predictions p.csv")
    Path("bad.vw").write_text("1 | a\n" * 2000 + "1 | a:inf\n")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    winnow("train bad.vw --resume m --model m --predictions p.csv", status=1)
    winnow("predict bad.vw --model m --output p.csv", status=1)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


@posix
def test_a_full_disk_leaves_the_old_model(winnow, spawn, folder):
    import resource

    winnow(f"train data.vw {SMALL} --model m")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    limit = (resource.RLIMIT_FSIZE, (500, 500))
    process = spawn("train data.vw --resume m --model m", preexec_fn=lambda: resource.setrlimit(*limit))
    errors = process.communicate()[1]
    assert process.returncode == 1 and b"error: " in errors and b"Traceback" not in errors
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_every_cut_and_every_flipped_byte_is_refused(winnow):
    Path("tiny.vw").write_text("1 | a\n-1 | b\n")
    winnow(f"train tiny.vw {SMALL} --model m")
    whole = Path("m").read_bytes()
    for at in range(len(whole)):
        for damaged in whole[:at], whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1 :]:
            Path("damaged").write_bytes(damaged)
            with pytest.raises(ModelFileError):
                store.load("damaged")
            os.remove("damaged")


@posix
@pytest.mark.parametrize("kind", [signal.SIGINT, signal.SIGTERM])
def test_a_live_pipe_is_answered_line_by_line_and_a_signal_saves(spawn, kind):
    process = spawn(f"train - --format vw {SMALL} --predictions - --model m")
    for t in range(4):
        process.stdin.write(b"%d 'row%d| a%d\n" % (t % 2, t, t % 2))
        assert t or process.stdout.readline() == b"prediction,tag\n"
        assert process.stdout.readline().endswith(b",row%d\n" % t)
    process.send_signal(kind)
    assert process.wait(10) == 130 and store.load("m").rows == 4


@posix
@pytest.mark.parametrize("ending", ["closed", "stalled"])
def test_a_reader_that_goes_away_loses_nothing(spawn, ending):
    Path("long.vw").write_text(Path("data.vw").read_text() * 500)
    process = spawn(f"train long.vw {SMALL} --predictions - --model m --quiet")
    process.stdout.readline()
    if ending == "closed":
        process.stdout.close()
        assert process.wait(30) == 0 and b"rror" not in process.stderr.read()
    else:
        process.terminate()
        assert process.wait(30) == 130
    assert 0 < store.load("m").rows < 200_000


@posix
def test_kills_during_checkpoints_leave_a_model_that_resumes(winnow, spawn, rng):
    winnow(f"train data.vw {SMALL} --passes 20 --model unbroken")
    resume = ""
    for _ in range(3):
        before = Path("m").read_bytes() if resume else None
        process = spawn(f"train data.vw {SMALL} --passes 20 --checkpoint-every 1 --model m {resume}")
        while process.poll() is None and (Path("m").read_bytes() if Path("m").exists() else None) == before:
            time.sleep(0.01)
        time.sleep(rng.uniform(0, 0.03))
        process.kill()
        assert process.wait() == -signal.SIGKILL
        resume = "--resume m --skip-learned"
    winnow(f"train data.vw --model m {resume}")
    assert Path("m").read_bytes() == Path("unbroken").read_bytes()


def test_a_shared_damaged_or_unwritable_compile_cache_does_no_harm(spawn, folder):
    np.savez("rows.npz", X=np.eye(4), y=[0, 1, 0, 1])

    def errors_of(count, cache):
        environment = os.environ | {"NUMBA_CACHE_DIR": str(folder / cache)}
        processes = [spawn(f"train rows.npz {SMALL}", env=environment) for _ in range(count)]
        errors = [process.communicate()[1] for process in processes]
        assert [process.returncode for process in processes] == [0] * count, errors
        return b"".join(errors)

    errors_of(2, "cache")
    assert b"Compiling" not in errors_of(1, "cache")
    for entry in (folder / "cache").glob("*/*"):
        entry.write_bytes(entry.read_bytes()[:100])
    assert errors_of(1, "cache").count(b"Compiling") == 1
    errors_of(1, "data.vw/cache")  # No one, not even root, can make a folder inside a file.


def test_a_bad_line_on_a_pipe_harms_no_model_and_loses_no_row(winnow, spawn):
    winnow(f"train data.vw {SMALL} --model m")
    before, process = Path("m").read_bytes(), spawn("train - --format vw --resume m --model m")
    _, said = process.communicate(Path("data.vw").read_bytes() + b"1 | a:1e999\n", timeout=60)
    assert process.returncode == 1 and b"line 401" in said and b"m.partial" in said
    assert Path("m").read_bytes() == before and store.load("m.partial").rows == 800


def test_what_a_failed_pipe_taught_replaces_no_other_file(spawn):
    Path("m.partial").write_text("my notes")
    process = spawn(f"train - --format vw {SMALL} --model m")
    _, said = process.communicate(Path("data.vw").read_bytes() + b"1 | a:1e999\n", timeout=60)
    assert process.returncode == 1 and b"line 401" in said and b"could not be saved" in said
    assert Path("m.partial").read_text() == "my notes"
