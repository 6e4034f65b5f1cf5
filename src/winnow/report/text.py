"""Numbers, labels and users' text as people should see them."""

from typing import Any

TITLES = {"error_rate": "error rate", "log_loss": "log loss", "rmse": "RMSE", "mae": "MAE", "loss": "mean loss"}
BASELINES = {"constant": "best constant", "previous": "previous label"}


def inert(text: str) -> str:
    """`text` with escapes in place of control characters and all else that does not print."""
    return text if text.isprintable() else "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def number(value: Any) -> str:
    """A count in full, or any other number to four digits or more. A figure that does not exist is a dash."""
    if value is None or value != value:
        return "-"
    if isinstance(value, int) or 1000 <= abs(value) < 1e9:
        return f"{value:,.0f}"
    return f"{value:#.4g}".rstrip(".") if value else "0"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


def as_given(label: Any) -> Any:
    """Readers hand over every numeric label as a float, but 1 should come back as 1."""
    return int(label) if isinstance(label, float) and label.is_integer() and abs(label) <= 2**53 else label


def briefly(names: list[Any], most: int = 6) -> str:
    """The first few, and how many more there are."""
    return ", ".join(map(str, names[:most])) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def plainly(value: Any) -> str:
    """A fact of any plain kind, in a few words."""
    if isinstance(value, list | tuple):
        return briefly(list(map(plainly, value)))
    return number(value) if isinstance(value, int | float) and not isinstance(value, bool) else str(value)


def setting_text(settings: dict[str, Any]) -> str:
    """Settings as `--set` takes them."""
    spelled = {k: ",".join(map(str, v)) if isinstance(v, list | tuple) else v for k, v in settings.items()}
    return " ".join(f"{key}={value}" for key, value in spelled.items())


def by_kind(columns: dict[str, str], most: int) -> list[tuple[str, str]]:
    """Each way that columns are read, and the first few that are read so."""
    names: dict[str, list[str]] = {}
    for column, kind in columns.items():
        names.setdefault(kind, []).append(column)
    return [(kind, briefly(each, most)) for kind, each in names.items()]
