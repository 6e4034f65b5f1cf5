"""What a benchmark suite is made of. A suite is a module in `suites/` with a `run(context)` that yields results."""

import dataclasses
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from winnow.features.encoder import Features
from winnow.readers import ReadOptions, read


@dataclasses.dataclass
class Result:
    work: str
    ours: float
    unit: str = "s"
    peer: str = ""
    theirs: float | None = None
    target: str = ""

    def __str__(self) -> str:
        beside = ratio = ""
        if self.theirs is not None:
            beside = f"{self.peer}: {self.theirs:.4g} {self.unit}"
            ratio = f"{self.theirs / self.ours:.3g}× as fast" if self.unit == "s" else f"{self.ours / self.theirs:.3g}"
        return f"| {self.work} | {self.ours:.4g} {self.unit} | {beside} | {ratio} | {self.target} |"


@dataclasses.dataclass
class Context:
    #: The folder of public data sets, if any. Suites skip what needs a file that is not there.
    data: Path | None
    #: An empty folder for generated files.
    scratch: Path
    #: Multiplies the size of generated inputs.
    scale: float = 1.0
    #: Only work whose name contains this is timed.
    only: str = ""

    def size(self, usual: int) -> int:
        return max(int(usual * self.scale), 20)

    def file(self, name: str) -> Path | None:
        return self.data / name if self.data and (self.data / name).exists() else None

    def race(self, work: str, ours: Callable, peer: str, theirs: Callable, target: str = "") -> Result | None:
        """Time both, one after the other."""
        return Result(work, seconds(ours), "s", peer, seconds(theirs), target) if self.only in work else None


def seconds(work: Callable[[], Any], budget: float = 3.0) -> float:
    """The best of up to five runs within `budget` seconds, or three within ten times that. Compiling never counts."""
    times: list[float] = []
    while len(times) < 5 and sum(times) < budget * (10 if len(times) < 3 else 1):
        compiled, start = COMPILED[0], time.perf_counter()
        work()
        if COMPILED[0] == compiled:
            times.append(time.perf_counter() - start)
    return min(times)


#: The number of loops that this process has compiled.
COMPILED = [0]


def read_all(path: Path) -> None:
    """Turn a file into numbered features, and learn nothing."""
    for _ in read([path], Features(), ReadOptions(), grow=True):
        pass


# A child's peak memory starts from its parent's, so a small process starts the command and reports it.
_LAUNCHER = """import os, sys
child = os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=[(os.POSIX_SPAWN_DUP2, 2, 1)])
_, status, usage = os.wait4(child, 0)
print(usage.ru_maxrss)
sys.exit(bool(status))"""


def command(*arguments: object) -> float:
    """Run a whole process, and return its peak memory in MB."""
    done = subprocess.run([sys.executable, "-SIc", _LAUNCHER, *map(str, arguments)], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    return int(done.stdout) / 1024


def winnow_command(*arguments: object) -> float:
    return command(sys.executable, "-m", "winnow", *arguments)


def vw_command(*arguments: object) -> float:
    return command(sys.executable, "-m", "vowpalwabbit", "--quiet", *arguments)
