"""Kills and signals at random moments of a run that keeps saving, and how soon the command line starts."""

import signal
import subprocess
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import Context, Result, seconds, winnow_command
from winnow import store
from winnow.errors import ModelFileError

ROWS = 20_000


def run(context: Context) -> Iterator[Result]:
    rng, data, small = np.random.default_rng(0), context.scratch / "data.vw", context.scratch / "small.vw"
    lines = [f"{row[0] % 2} | w{' w'.join(map(str, row))}\n" for row in rng.integers(2000, size=(ROWS, 10))]
    data.write_text("".join(lines))
    small.write_text("".join(lines[:100]))
    if context.only in "kill -9":
        yield from kills(context, data, rng)
    for kind in signal.SIGINT, signal.SIGTERM:
        if context.only in (work := f"From {kind.name} to a saved model and exit"):
            model = context.scratch / f"{kind.name}.model"
            process = saving(model, data, "--passes", 10**6, "--checkpoint-every", ROWS)
            start = time.perf_counter()
            process.send_signal(kind)
            assert process.wait() == 130
            yield Result(work, time.perf_counter() - start, target="1 s")
    for work, arguments, target in ("--help", ["--help"], "0.3 s"), ("train, 100 rows", ["train", small], "1 s"):
        if context.only in work:
            winnow_command(*arguments)
            yield Result(f"winnow {work}", seconds(lambda given=arguments: winnow_command(*given)), target=target)


def kills(context: Context, data: Path, rng: np.random.Generator) -> Iterator[Result]:
    """One run, killed and resumed again and again. It saves after each row, so that kills often fall in a save."""
    model, unbroken, count = context.scratch / "killed.model", context.scratch / "unbroken.model", context.size(200)
    winnow_command("train", data, "--passes", 2, "--model", unbroken)
    damaged, resume = 0, []
    for _ in range(count):
        process = saving(model, data, "--passes", 2, "--checkpoint-every", 1, *resume)
        time.sleep(rng.uniform(0, 0.03))
        process.kill()
        assert process.wait() == -signal.SIGKILL
        resume = ["--resume", model, "--skip-learned"]
        try:
            store.load(model)
        except ModelFileError:
            damaged, resume = damaged + 1, []
    yield Result(f"Damaged models after {count} times kill -9", damaged, "models", target="0")
    yield Result("Kills that fell inside a write", len(list(context.scratch.glob(".killed*"))), "kills")
    winnow_command("train", data, "--passes", 2, "--model", model, *resume)
    differs = model.read_bytes() != unbroken.read_bytes()
    yield Result("Final model differs from an unbroken run's", differs, "models", target="0")


def saving(model: Path, *arguments: object) -> subprocess.Popen:
    """Start to train, and return once the model has been saved anew."""

    def stamp() -> int | None:
        return model.stat().st_mtime_ns if model.exists() else None

    command, before = [sys.executable, "-m", "winnow", "train", "--model", model, *arguments], stamp()
    process = subprocess.Popen(list(map(str, command)), stderr=subprocess.DEVNULL)
    while stamp() == before:
        if process.poll() is not None:
            raise RuntimeError(f"The run ended with status {process.returncode} before it saved.")
        time.sleep(0.005)
    return process
