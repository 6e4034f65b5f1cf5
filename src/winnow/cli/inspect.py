"""`winnow inspect`."""

from collections.abc import Iterator
from typing import Any

from winnow import store
from winnow.cli.terminal import show, show_json, table
from winnow.report.facts import model_facts
from winnow.report.text import briefly, by_kind, number, plainly, setting_text


def inspect(path: str, top: int, json: bool) -> None:
    facts = model_facts(store.load(path), top)
    if json:
        show_json(facts)
    else:
        show(path, *_lines(facts, top))


def _lines(facts: dict[str, Any], top: int) -> Iterator[str]:
    rows = {
        "learner": f"{facts['learner']} ({facts['recipe']})",
        "task": facts["task"],
        "settings": setting_text(facts["settings"] | facts["encoding"]) or "none",
        "rows seen": number(facts["rows"]),
        "features": number(facts["features"]),
        "missing values": number(facts["missing"]),
        "classes": briefly(facts["classes"], top),
        **{key.replace("_", " "): plainly(value) for key, value in facts["other"].items()},
    }
    yield from table([row for row in rows.items() if row[1]], text_columns=2)
    if facts["columns"]:
        yield from ("", "Columns", *table(by_kind(facts["columns"], top), text_columns=2))
    if strongest := facts["strongest"]:
        keys = [key for key in ("feature", "class", "weight") if key in strongest[0]]
        rows_of_weights = [[each[key] if key == "weight" else str(each[key]) for key in keys] for each in strongest]
        yield from ("", f"Strongest features. {facts['strongest_note']}")
        yield from table([keys, *rows_of_weights], text_columns=len(keys) - 1)
    if facts["shares"]:
        yield from ("", "Shares of the prediction", *table([(n, f"{s:.1%}") for n, s in facts["shares"].items()][:top]))
    if spectrum := facts["spectrum"]:
        yield from ("", f"Spectrum ({len(spectrum):,} values)", "  " + briefly(list(map(number, spectrum)), top))
