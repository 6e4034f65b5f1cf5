import json
import subprocess
import sys
from typing import NamedTuple

import numpy as np
import pytest
from typer.testing import CliRunner

from winnow.cli.app import app


class Outcome(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """Each test works in a folder with data.vw (400 rows, two classes), and data.csv (numbers, some missing)."""
    monkeypatch.chdir(tmp_path)
    X = np.random.default_rng(0).normal(size=(400, 3)).round(3)
    lines = [f"{1 if a > b else -1} | a:{a} b:{b} w{t % 50}\n" for t, (a, b, _) in enumerate(X)]
    (tmp_path / "data.vw").write_text("".join(lines))
    rows = [f"{a},{b},{c if t % 10 else ''},{'yes' if a > b else 'no'}\n" for t, (a, b, c) in enumerate(X)]
    (tmp_path / "data.csv").write_text("a,b,c,y\n" + "".join(rows))
    return tmp_path


@pytest.fixture
def winnow():
    """Run a command in this process, and check its exit status. Any traceback fails the test."""

    def run(line, *more, status=0, stdin=None):
        result = CliRunner().invoke(app, [*line.split(), *more], input=stdin, catch_exceptions=False)
        assert result.exit_code == status, result.stderr
        return Outcome(result.exit_code, result.stdout, result.stderr)

    return run


@pytest.fixture
def spawn():
    """Start a command as a process of its own, with pipes for all three streams."""
    processes = []

    def start(line, **options):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        processes.append(
            subprocess.Popen([sys.executable, "-m", "winnow", *line.split()], bufsize=0, **pipes | options)
        )
        return processes[-1]

    yield start
    for process in processes:
        with process:
            process.kill()
