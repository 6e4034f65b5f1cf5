"""VW and svmlight text to a saved model, beside Vowpal Wabbit: speed, start-up and memory."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks.harness import Context, Result, read_all, seconds, vw_command, winnow_command

NAMES, PER_ROW, BLOCK_ROWS = 2**18, 60, 20_000


def lines(style: str, rows: int) -> list[tuple[float, str]]:
    """The log-odds of label 1 and the features, with names as unevenly frequent as words are."""
    rng = np.random.default_rng(0)
    truth = rng.normal(size=NAMES) / 3
    letters = rng.integers(ord("a"), ord("z") + 1, (NAMES, 14), np.uint8).view("S14").ravel()
    sizes = np.clip(rng.normal(2 + np.log(np.arange(1, NAMES + 1)) / 2, 2), 2, 14).astype(int)
    made = []
    for _ in range(rows):
        ranks = np.unique((NAMES ** rng.random(PER_ROW)).astype(int))
        if style == "words":
            tokens = [letters[k][: sizes[k]].decode() for k in rng.permutation(ranks)]
        else:
            tokens = [f"{k}:{value:.6g}" for k, value in zip(ranks, rng.random(len(ranks)), strict=True)]
        made.append((truth[ranks].sum(), " ".join(tokens)))
    return made


def write(path: Path, rows: list[tuple[float, str]], size: int) -> Path:
    """Repeat the rows up to about `size` bytes. Labels are drawn anew each time, so none can be learned by heart."""
    bar, rng = " |" if path.suffix == ".vw" else "", np.random.default_rng(1)
    with path.open("w") as file:
        while file.tell() < max(size, 1):
            draws = zip(rows, rng.logistic(size=len(rows)).tolist(), strict=True)
            file.write("".join(f"{1 if odds > draw else -1}{bar} {features}\n" for (odds, features), draw in draws))
    return path


def run(context: Context) -> Iterator[Result | None]:
    folder, size = context.scratch, context.size(10**9)

    def ours(path: Path) -> float:
        return winnow_command("train", path, "--model", folder / "model")

    def theirs(path: Path) -> float:
        return vw_command("-d", path, "--loss_function", "logistic", "-f", folder / "vw.model")

    def we_predict(path: Path) -> float:
        return winnow_command("predict", path, "--model", folder / "model", "--output", folder / "out.csv")

    def they_predict(path: Path) -> float:
        return vw_command("-d", path, "-t", "-i", folder / "vw.model", "-p", folder / "out.txt")

    for style, formats in (("numbers", ("vw", "svm")), ("words", ("vw",))):
        rows = lines(style, min(context.size(BLOCK_ROWS), BLOCK_ROWS))
        twin = write(folder / "big.vw", rows, size)  # VW reads its own syntax only.
        for format in formats:
            small = write(folder / f"small.{format}", rows[:500], 0)
            ours(small)  # Compiling is not timed.
            path = twin if format == "vw" else write(folder / "big.svm", rows, size)
            work = f"{path.stat().st_size / 1e6:,.0f} MB of .{format} text, names are {style}"
            yield context.race(f"train: {work}", lambda p=path: ours(p), "VW", lambda p=twin: theirs(p), "2×")
            if format == "vw" and context.only in (name := f"predict: {work}"):
                ours(path), theirs(path)
                yield context.race(name, lambda p=path: we_predict(p), "VW", lambda p=path: they_predict(p), "2×")
            if context.only in (name := f"read: {work}"):
                taken = seconds(lambda p=path: read_all(p))
                yield Result(name, path.stat().st_size / 1e6 / taken, "MB/s")
        (folder / "big.svm").unlink(missing_ok=True)

    small = folder / "small.vw"
    yield context.race("start: 500 rows to a saved model", lambda: ours(small), "VW", lambda: theirs(small), "1 s")
    if context.only in (name := "memory: peak for the whole input"):
        tenth = write(folder / "tenth.vw", rows, size // 10)
        yield Result(name, ours(twin), "MB", "a tenth of the input", ours(tenth), "the same")
    if context.only in (name := "memory: for each further feature"):
        counts, peaks = [context.size(10**6), context.size(4 * 10**6)], []
        for count in counts:
            distinct = [(0.0, " ".join(map(str, range(t, t + 50)))) for t in range(0, count, 50)]
            peaks.append(ours(write(folder / "wide.vw", distinct, 0)))
        yield Result(name, (peaks[1] - peaks[0]) * 2**20 / max(counts[1] - counts[0], 1), "bytes", target="200 bytes")
