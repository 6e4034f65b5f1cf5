"""Imports point down the layers, and the command line starts without what it does not need."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import winnow
from winnow.learners import CATALOG

PACKAGE = Path(winnow.__file__).parent
#: From the top down. A module may import from its own layer and from those below it.
LAYERS = [
    {"__main__", "cli", "river", "dask", "plot"},
    {"estimators"},
    {"report"},
    {"parallel"},
    {"readers", "store", "evaluate", "certificates", "one_row"},
    {"model", "trace"},
    {"features"},
    {"learners"},
    {"geometry", "losses", "families", "matrices", "projections", "flow", "roots", "datasets", "container"},
    {"parts"},
    {"_jit"},
    {"errors", "limits", "files"},
]
DEPTH = {part: depth for depth, parts in enumerate(LAYERS) for part in parts}
# The package's own __init__ only hands out names, each on its first use.
MODULES = sorted(set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"})


def part_of(path):
    return path.relative_to(PACKAGE).parts[0].removesuffix(".py")


def imports(node, eager_only=False):
    """The dotted names that the code imports. Those inside functions are not eager."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        assert node.level == 0, "The compile cache follows absolute imports only."
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name) and node.value.id == "winnow":
        yield f"winnow.{node.attr}"
    elif not (eager_only and isinstance(node, ast.FunctionDef)):
        for child in ast.iter_child_nodes(node):
            yield from imports(child, eager_only)


TREES = {path: ast.parse(path.read_text(encoding="utf-8")) for path in MODULES}


def importers(*libraries, eager_only=False):
    found = ((path, name) for path, tree in TREES.items() for name in imports(tree, eager_only))
    return {path for path, name in found if name.partition(".")[0] in libraries}


def test_every_part_has_a_layer():
    assert set(map(part_of, MODULES)) <= set(DEPTH)


def test_imports_point_down():
    upward = []
    for path, tree in TREES.items():
        for name in imports(tree):
            if name.startswith("winnow.") and name != "winnow.__version__":
                part = name.split(".")[1]
                if DEPTH["estimators" if part in winnow.__all__ else part] < DEPTH[part_of(path)]:
                    upward.append(f"{path.relative_to(PACKAGE)} imports {name}")
    assert not upward


def test_only_jit_knows_numba():
    assert set(map(part_of, importers("numba", "llvmlite"))) == {"_jit"}


def test_only_estimators_import_scikit_learn_eagerly():
    eager = importers("sklearn", eager_only=True)
    # This one is itself imported only when the user has passed in an estimator to boost.
    assert set(map(part_of, eager - {PACKAGE / "learners/boosting/foreign.py"})) == {"estimators"}


def libraries_after(commands, folder):
    """The libraries that a new process has imported once these commands have succeeded."""
    script = f"""
import sys
from winnow.cli.app import app
for command in {commands!r}:
    assert not app(command.split(), standalone_mode=False), command
print(*sys.modules)
"""
    done = subprocess.run([sys.executable, "-c", script], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return {name.partition(".")[0] for name in done.stdout.splitlines()[-1].split()}


def test_help_imports_nothing_heavy(tmp_path):
    assert not libraries_after(["--help", "train --help"], tmp_path) & {"sklearn", "numba", "scipy", "pandas", "duckdb"}


@pytest.mark.parametrize(
    ("name", "text", "unwanted"),
    [
        ("data.svm", "1 1:0.5\n0 2:1\n", {"sklearn", "pandas", "duckdb", "matplotlib"}),
        ("data.csv", "a,b,y\n0.5,red,1\n1,blue,0\n", {"sklearn", "matplotlib"}),
    ],
    ids=["svmlight", "csv"],
)
def test_the_command_line_runs_without_scikit_learn(tmp_path, name, text, unwanted):
    (tmp_path / name).write_text(text)
    train = f"train {name} --model m" + " --label y" * name.endswith("csv")
    commands = [train, f"predict {name} --model m", "inspect m", *(f"list {learner}" for learner in CATALOG)]
    assert not libraries_after(commands, tmp_path) & unwanted
