"""Run the benchmarks, each beside its peer in the same run, and print Markdown tables."""

import argparse
import importlib
import logging
import pkgutil
import tempfile
from pathlib import Path

from benchmarks import harness, suites


def count_compilation(record: logging.LogRecord) -> bool:
    harness.COMPILED[0] += 1
    return False


def main() -> None:
    names = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", default=names, help=f"any of: {', '.join(names)}")
    parser.add_argument("--data", type=Path, help="the folder of the public data sets named in docs/benchmarks.md")
    parser.add_argument("--scale", type=float, default=1.0, help="multiplies the size of generated inputs")
    parser.add_argument("--only", default="", help="time only the work whose name contains this")
    options = parser.parse_args()
    logging.getLogger("winnow.compile").setLevel(logging.INFO)
    logging.getLogger("winnow.compile").addFilter(count_compilation)
    for name in options.suites:
        print(f"\n## {name}\n\n| Work | winnow | Peer | Ratio | Target |\n|---|---|---|---|---|", flush=True)
        with tempfile.TemporaryDirectory() as scratch:
            context = harness.Context(options.data, Path(scratch), options.scale, options.only)
            for result in filter(None, importlib.import_module(f"benchmarks.suites.{name}").run(context)):
                print(result, flush=True)


main()
