"""Files, gzip, pipes and archives."""

import gzip
import io
import os
import subprocess
import sys
import threading
import zipfile
import zlib

import numpy as np
import pytest
from readers.reference import by_name, parse

from winnow.errors import DataError, LimitError, SettingError
from winnow.features.encoder import Features
from winnow.features.vocabulary import Vocabulary
from winnow.readers import archive, read
from winnow.readers.options import ReadOptions
from winnow.readers.text import blocks, reader

TEXT = b"".join(b"%d | a%d\n" % (t % 2, t) for t in range(2000))


def read_all(*paths, features=None, grow=True, **options):
    return list(read(paths, features or Features(), ReadOptions(**options), grow))


def test_files_of_several_formats_share_their_features(tmp_path):
    (tmp_path / "a.VW.gz").write_bytes(gzip.compress(b"1 | 7:2 age:3"))
    (tmp_path / "b.svm").write_bytes(b"1 7:4\n")
    (tmp_path / "c.csv").write_bytes(b"y,age\n1,5\n")
    features = Features()
    batches = read_all(*sorted(tmp_path.iterdir()), features=features, label="y")
    assert by_name(batches, features.vocabulary) == [{"7": 2, "age": 3}, {"7": 4}, {"age": 5}]


def test_a_model_of_arrays_takes_their_columns_as_indices(tmp_path):
    features, path = Features(), tmp_path / "a.svm"
    features.encode(np.ones((1, 3)), grow=True)
    path.write_text("1 2:7\n1 0:1 3:1\n")
    assert read_all(path, features=features, grow=False)[0].X.to_dense().tolist() == [[0, 0, 7], [1, 0, 0]]
    batches = read([path], features, ReadOptions(), True)
    assert next(batches).X.to_dense().tolist() == [[0, 0, 7]]
    with pytest.raises(DataError, match="line 2: '3' is a new feature"):
        next(batches)


def test_names_are_checked_before_any_reading(tmp_path):
    (path := tmp_path / "data.txt").write_bytes(TEXT)
    for paths, format in (([path], None), (["-"], None), ([path], "wv")):
        with pytest.raises(SettingError, match="--format"):
            read(paths, Features(), ReadOptions(format), True)
    with pytest.raises(DataError, match="does not exist"):
        read([path, tmp_path / "absent"], Features(), ReadOptions("vw"), True)
    assert sum(batch.size for batch in read_all(path, format="vw")) == len(TEXT)


@pytest.mark.parametrize("block_bytes", [50, 2**16])
def test_gzip_in_several_members(block_bytes):
    zipped = gzip.compress(TEXT[:1001]) + gzip.compress(b"") + gzip.compress(TEXT[1001:]) + bytes(10)
    assert sum(map(len, parse(zipped, "vw", Vocabulary(), block_bytes))) == 2000


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (gzip.compress(TEXT, mtime=0)[:-500], "cut short"),
        (gzip.compress(TEXT, mtime=0)[:-1], "cut short"),
        (gzip.compress(TEXT, mtime=0)[:-8] + bytes(8), "damaged"),
        (TEXT.decode().encode("utf-16"), "UTF-16"),
        (TEXT.decode().encode("utf-16-le"), "UTF-16"),
        (bytes(10_000), "binary"),
    ],
    ids=range(6),
)
def test_what_is_not_whole_text_is_refused_even_when_skipping(content, cause):
    with pytest.raises(DataError, match=rf"^data, line \d+: .*{cause}"):
        list(parse(content, "vw", Vocabulary(), skip_bad_rows=True))


def test_a_line_without_end(monkeypatch):
    monkeypatch.setattr(blocks, "MAX_LINE_BYTES", 10_000)
    with pytest.raises(LimitError, match="line 2.*longer than 10,000"):
        list(parse("1 | a\n1 |" + " a" * 6000, "vw", Vocabulary()))


def test_closing_stops_the_reader(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "BLOCK_BYTES", 64)
    (tmp_path / "a.vw").write_bytes(TEXT)
    features, before = Features(), set(threading.enumerate())
    batches = read([tmp_path / "a.vw"], features, ReadOptions(), True)
    next(batches)
    (thread,) = set(threading.enumerate()) - before
    batches.close()
    thread.join(10)
    assert not thread.is_alive() and len(features.vocabulary) < 100


def test_a_live_pipe_is_answered_line_by_line_and_never_holds_the_process():
    script = (
        "import sys; from winnow.readers import ReadOptions, read; assert 'numba' not in sys.modules\n"
        "from winnow.features.encoder import Features\n"
        "batches = read(['-'], Features(), ReadOptions('vw'), True)\n"
        "for _ in range(3): print(*next(batches).labels, flush=True)"
    )
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen([sys.executable, "-c", script], bufsize=0, **pipes) as process:
        watchdog = threading.Timer(120, process.kill)
        watchdog.daemon = True
        watchdog.start()
        for label in range(3):
            process.stdin.write(b"%d | a\n" % label)
            assert process.stdout.readline() == b"%d.0" % label + os.linesep.encode()
        assert (process.wait(), process.stderr.read()) == (0, b"")
        watchdog.cancel()


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(("shape", "dtype"), [((50, 3), np.float32), ((50, 3), complex), ((50, 2, 3), ">i2")])
def test_archives_come_in_pieces(tmp_path, monkeypatch, rng, save, order, shape, dtype):
    monkeypatch.setattr(archive, "_PIECE_ROWS", 16)
    X, y = rng.integers(9, size=shape).astype(dtype, order), rng.choice(["cat", "dog"], 50)
    save(tmp_path / "a.npz", X=X, y=y)
    batches = read_all(tmp_path / "a.npz")
    assert list(map(len, batches)) == [16, 16, 16, 2]
    pieces = [batch.X if isinstance(batch.X, np.ndarray) else batch.X.to_dense() for batch in batches]
    assert np.array_equal(np.concatenate(pieces), X)
    assert [label for batch in batches for label in batch.labels] == y.tolist()


def test_bad_archives(tmp_path):
    path, X = tmp_path / "a.npz", np.ones((4, 2))
    for arrays, cause in (
        ({"data": X}, "no array named X"),
        ({"X": X.astype(object)}, "not objects"),
        ({"X": X[0]}, "must be rows"),
        ({"X": X, "y": np.ones(3)}, "one label for each"),
        ({"X": X * [[1], [np.nan], [np.inf], [1]]}, "row 3.*infinity"),
    ):
        np.savez(path, **arrays)
        with pytest.raises(DataError, match=cause):
            read_all(path)
    assert [(len(batch), batch.skipped) for batch in read_all(path, skip_bad_rows=True)] == [(3, 1)]
    path.write_bytes(path.read_bytes()[:-30])
    with pytest.raises(DataError, match="not a whole"):
        read_all(path)
    header = io.BytesIO()
    np.lib.format.write_array_header_1_0(header, {"descr": "<f8", "fortran_order": False, "shape": (9, 10**6, 10**6)})
    with zipfile.ZipFile(path, "w") as file:
        file.writestr("X.npy", header.getvalue())
    with pytest.raises(DataError, match="declares the shape"):
        read_all(path)


@pytest.mark.parametrize(("name", "line"), [("a.svm", "1 1:0 2:nan 3:4"), ("a.vw", "1 | 1:0 2:nan 3:4")])
def test_zeros_are_kept_for_a_learner_that_tells_them_from_gaps(tmp_path, name, line):
    (tmp_path / name).write_text(line)
    features = Features()
    features.keeps_missing = True
    assert by_name(read_all(tmp_path / name, features=features), features.vocabulary) == [{"1": 0, "3": 4}]


@pytest.mark.parametrize("most", [1, 7, 10**6])
def test_gzip_with_every_optional_field_in_short_reads(most):
    class Trickle(io.BytesIO):
        def readinto(self, room):
            return super().readinto(memoryview(room)[:most])

    header = b"\x1f\x8b\x08\x1e" + bytes(6) + b"\x04\0AB\0\0" + b"name\0comment\0"
    member = header + (zlib.crc32(header) & 0xFFFF).to_bytes(2, "little") + gzip.compress(TEXT)[10:]
    assert b"".join(bytes(block.buffer[: block.end]) for block in blocks.blocks(Trickle(member * 2), 999)) == TEXT * 2


def test_a_gzip_pipe_gives_each_line_as_it_is_flushed():
    (out, into), zipper = os.pipe(), zlib.compressobj(wbits=31)
    with open(out, "rb", buffering=0) as pipe, open(into, "wb", buffering=0) as writer:
        pieces = blocks.blocks(pipe, 999)
        for line in b"1 | a\n", b"0 | b\n":
            writer.write(zipper.compress(line) + zipper.flush(zlib.Z_SYNC_FLUSH))
            assert (block := next(pieces)).buffer[: block.end] == line
