"""Coverage-guided fuzzing of the two text parsers, each input compared with the plain-Python reference of the tests.

    python -m benchmarks.fuzz -max_total_time=600 CORPUS
    NUMBA_DISABLE_JIT=0 python -m benchmarks.fuzz -max_total_time=600 CORPUS

The first runs the parsers as Python, which gives coverage. The second runs them compiled, with bounds checks, from the
corpus (a folder) that the first has left. Other arguments are libFuzzer's.
"""

import os
import sys

os.environ.setdefault("NUMBA_DISABLE_JIT", "1")
os.environ["NUMBA_BOUNDSCHECK"] = "1"

import atheris
import numpy as np

# Numba cannot compile instrumented code.
with atheris.instrument_imports(include=["tests", "winnow"] if os.environ["NUMBA_DISABLE_JIT"] == "1" else ["tests"]):
    from tests.readers.reference import compare
    from winnow.errors import DataError

# Bytes that mean little to a parser stand for whole tokens, which mutation would take long to find.
TOKENS = [
    *b"nan inf infinity qid: cost: 1e308 e-320 00 12345678 9007199254740993 a_long_name :1 :-1 \xef\xbb\xbf".split(),
    *[b"\n1 ", b"\n1 | ", b"\r\n", b" |n:2 ", b" 7:2", b" c:red"],
]
MEANINGS = [TOKENS[byte % len(TOKENS)] if 128 <= byte < 250 else bytes([byte]) for byte in range(256)]


def check(data: bytes) -> None:
    text = b"".join(MEANINGS[byte] for byte in data[1:])
    for format in ("vw", "svmlight"):
        try:
            with np.errstate(over="ignore", invalid="ignore"):
                compare(text, format, block_bytes=8 + sum(data[:1]))
        except DataError as error:
            # Bad lines are skipped, so only a file that is no text at all may be refused.
            assert any(word in str(error) for word in ("UTF-16", "gzip")), error


atheris.Setup([sys.argv[0], "-max_len=200", "-timeout=60", *sys.argv[1:]], check)
atheris.Fuzz()
