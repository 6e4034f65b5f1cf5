"""On a real cluster of processes, which all these tests share."""

import ipaddress
import json
import os
import signal
import subprocess
import sys

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import psutil
import pytest
from typer.testing import CliRunner

import winnow
from winnow import dask
from winnow.cli.app import app
from winnow.parallel.rounds import Rounds


@pytest.fixture
def table(rng):
    frame = pd.DataFrame({"size": rng.normal(50, 10, 8000).round(2), "colour": rng.integers(200, size=8000)})
    odds = (frame["size"] - 50) / 5 + frame["colour"] % 2 * 2 - 1 + rng.logistic(size=8000)
    return frame.assign(colour="c" + frame["colour"].astype(str), y=np.where(odds > 0, "yes", "no"))


@pytest.fixture
def files(table, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for k in range(4):
        table[2000 * k : 2000 * (k + 1)].to_csv(f"part{k}.csv", index=False)
    return "part*.csv"


def command(line, status=0):
    result = CliRunner().invoke(app, line.split(), catch_exceptions=False)
    assert result.exit_code == status, result.stderr
    return result


def test_every_port_is_on_loopback(client):
    processes = [psutil.Process(), *psutil.Process().children(recursive=True)]
    hosts = [each.laddr.ip for process in processes for each in process.net_connections() if each.status == "LISTEN"]
    assert len(hosts) >= 2 + 3 * 2  # The scheduler and each worker have two ports, and each worker's nanny has one.
    assert all(ipaddress.ip_address(host).is_loopback for host in hosts)


def test_arrays(client, here, rng):
    X = rng.normal(size=(6000, 4))
    y, lazy = (X[:, 0] > rng.logistic(size=6000)).astype(int), da.from_array(X, chunks=(2000, 2))
    model = dask.fit(winnow.AutoClassifier(), lazy, da.from_array(y, chunks=1500), client=client)
    parts = list(zip(np.split(X, 3), np.split(y, 3), strict=True))
    np.testing.assert_array_equal(model.coef_, dask.fit(winnow.AutoClassifier(), parts, client=here).coef_)
    np.testing.assert_array_equal(dask.predict(model, parts, client=client), model.predict(X))
    np.testing.assert_allclose(dask.predict_proba(model, lazy).compute(scheduler=client), model.predict_proba(X))


def test_frames_and_files_give_the_same_model(client, table, files):
    X, frame = table[["size", "colour"]], dd.from_pandas(table, npartitions=4)
    model = dask.fit(winnow.AutoClassifier(), frame[["size", "colour"]], frame["y"], client=client)
    from_files = dask.fit(winnow.AutoClassifier(), files, label="y", client=client)
    np.testing.assert_allclose(from_files.predict_proba(X), model.predict_proba(X), atol=0.01)
    np.testing.assert_array_equal(dask.predict(from_files, files, client=client), from_files.predict(X))
    lazy = dask.predict(model, frame[["size", "colour"]])
    np.testing.assert_array_equal(lazy.compute(scheduler=client), model.predict(X))


def test_the_command_line(client, files):
    on_cluster, names = f"--scheduler {client.scheduler.address}", " ".join(f"part{k}.csv" for k in range(4))
    merged = json.loads(command(f"train {files} --label y --model m --json {on_cluster}").stdout)
    alone = json.loads(command(f"train {names} --label y --json").stdout)
    assert (merged["rows"], merged["features"], merged["streams"]) == (8000, alone["features"], 2)
    assert merged["log_loss"] < 1.05 * alone["log_loss"]
    assert merged["baselines"]["constant"] == pytest.approx(alone["baselines"]["constant"])
    assert command(f"predict {files} --model m {on_cluster}").stdout == command(f"predict {names} --model m").stdout
    assert json.loads(command(f"train {files} --resume m --json {on_cluster}").stdout)["rows_seen"] == 16000


@pytest.mark.parametrize("kind", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_saves_the_last_finished_round(client, table, files, monkeypatch, kind):
    finish, expected = Rounds._finish, []

    def signal_in_the_second_merge(self, *arguments):
        finish(self, *arguments)
        if self.merges == 2:  # The model has moved, but the round is not over.
            signal.raise_signal(kind)
        expected[:] = self.model.rows, self.model.coefficients()[0].copy()

    monkeypatch.setattr(Rounds, "_finish", signal_in_the_second_merge)
    result = command(f"train {files} --label y --model m --json --scheduler {client.scheduler.address}", status=130)
    facts, model = json.loads(result.stdout), winnow.load("m")
    assert facts["interrupted"] and facts["rows"] == facts["rows_seen"] == model.n_rows_seen_ == expected[0] < len(
        table
    )
    np.testing.assert_array_equal(model.coef_, expected[1])
    assert "They are saved in m" in result.stderr


def test_an_interrupt_in_the_first_round_saves_nothing(client, files, monkeypatch):
    monkeypatch.setattr(Rounds, "_finish", lambda *_: signal.raise_signal(signal.SIGINT))
    command(f"train {files} --label y --model m --scheduler {client.scheduler.address}", status=130)
    assert not os.path.exists("m")


def test_ctrl_c_at_a_terminal_reaches_the_workers_too(files):
    line = f"-m winnow train {files} --label y --model m --workers 2 --passes 100000"
    with subprocess.Popen([sys.executable, *line.split()], stderr=subprocess.PIPE, text=True, process_group=0) as run:
        next(line for line in run.stderr if "error rate" in line.lower())
        os.killpg(run.pid, signal.SIGINT)
        rest = run.stderr.read()
    assert run.returncode == 130 and "Traceback" not in rest, rest
    assert winnow.load("m").n_rows_seen_ >= 1024


def test_a_bad_row_on_a_worker_is_located(client, files):
    with open("part3.csv", "a") as file:
        file.write("inf,c1,yes\n")
    error = command(f"train {files} --label y --scheduler {client.scheduler.address}", status=1).stderr
    assert "part3.csv, line 2002" in error


@pytest.mark.parametrize("options", ["--learner kernel", "--predictions p.csv", "--scheduler elsewhere", "-"])
def test_bad_usage_starts_no_cluster(files, options, monkeypatch):
    monkeypatch.setattr("winnow.cli.cluster.connected", None)
    command(f"train {files} --label y --workers 2 {options}", status=2)


def test_killing_a_worker_gives_the_same_model(client, files, monkeypatch):
    expected = dask.fit(winnow.AutoClassifier(), files, label="y", client=client)
    pids, finish, killed = client.run(lambda: psutil.Process().pid), Rounds._finish, []

    def kill_in_the_second_merge(self, futures, *rest):
        if self.merges == 1 and not killed:
            killed.append(psutil.Process(min(pids.values())))
            killed[0].kill()
        finish(self, futures, *rest)

    monkeypatch.setattr(Rounds, "_finish", kill_in_the_second_merge)
    assert dask.fit(winnow.AutoClassifier(), files, label="y", client=client).weights_ == expected.weights_
    assert killed
    client.wait_for_workers(2)
