"""The code in the manual, the docstrings and the examples runs."""

import doctest
import importlib
import re
import runpy
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
# The first needs the bench extra, and the second writes into the checkout.
NOT_RUN = {"against_vowpal_wabbit", "draw_pictures"}
EXAMPLES = [path for path in sorted((ROOT / "examples").glob("*.py")) if path.stem not in NOT_RUN]
MODULES = [
    ".".join(path.relative_to(ROOT / "src").with_suffix("").parts).removesuffix(".__init__")
    for path in sorted((ROOT / "src").rglob("*.py"))
    if ">>> " in path.read_text("utf-8")
]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path_factory, monkeypatch):
    monkeypatch.chdir(tmp_path_factory.mktemp("empty"))
    yield
    plt.close("all")


def code_of(page):
    """The page's Python blocks as one script, each on the lines that it has in the page."""
    text, script = page.read_text("utf-8"), ""
    for block in BLOCK.finditer(text):
        script += "\n" * (text.count("\n", 0, block.start(1)) - script.count("\n")) + block[1]
    return script


@pytest.mark.parametrize("page", [page for page in PAGES if code_of(page)], ids=lambda page: page.name)
def test_page_runs(page, tmp_path):
    script = tmp_path / f"{page.name}.py"
    script.write_text(code_of(page), "utf-8")
    runpy.run_path(str(script), run_name="__main__")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!\w+:)([^)#\s]+)", BLOCK.sub("", page.read_text("utf-8")))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("name", MODULES)
def test_docstring_examples(name):
    results = doctest.testmod(importlib.import_module(name), verbose=False, optionflags=doctest.NORMALIZE_WHITESPACE)
    assert results.attempted and not results.failed


@pytest.mark.parametrize("script", EXAMPLES, ids=lambda script: script.name)
def test_example_draws(script):
    figure = runpy.run_path(str(script))["figure"]
    figure.draw_without_rendering()
    assert figure.axes and all(ax.has_data() for ax in figure.axes)
