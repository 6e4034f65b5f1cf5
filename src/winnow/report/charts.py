"""The pictures of a report, as SVG. Users' text is never drawn here: the page writes it, escaped, beside them."""

import io
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib import rc_context, ticker
from matplotlib.figure import Figure

from winnow.evaluate import Evaluation, Point, Summary
from winnow.report.facts import named_shares
from winnow.report.text import BASELINES, TITLES

COLORS = ("#1f6fb2", "#e07b1a", "#2e9464", "#c2404a", "#7d5bb0", "#1aa3b0", "#b5960f", "#d16ba5")
_GREY, _PALE = "#59626e", "#aab2bd"
_STYLE: Any = {
    "svg.fonttype": "none",
    "font.size": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": _PALE,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": "#eceff3",
    "xtick.color": _GREY,
    "ytick.color": _GREY,
    "axes.labelcolor": _GREY,
    "lines.linewidth": 1.7,
    "text.usetex": False,
}
_WINDOWS = 40


class Chart(NamedTuple):
    title: str
    caption: str
    svg: str
    #: The name and the colour of each line.
    legend: Sequence[tuple[str, str]] = ()


def style() -> Any:
    return rc_context(_STYLE)


def color(index: int) -> str:
    return COLORS[index % len(COLORS)]


def learning_curves(evaluations: Sequence[Evaluation]) -> Iterator[Chart]:
    """For each measure, its value so far, and its value in each stretch of the stream."""
    first = evaluations[0].summary
    lines = [(each.name, color(i), each.summary, "model") for i, each in enumerate(evaluations)]
    lines += [
        (BASELINES[who], shade, first, who) for who, shade in zip(first.baselines(), (_GREY, _PALE), strict=False)
    ]
    for measure in (m for m in first.measures if m != "mae"):
        known = [line for line in lines if math.isfinite(line[2].figures(line[3])[measure])]
        if not any(who == "model" for *_, who in known):
            continue
        title = TITLES[measure]
        overall, recent = _axes("rows", title), _axes("rows", title)
        for _, shade, summary, who in known:
            points, look = _points(summary), {"color": shade, "linestyle": "-" if who == "model" else "--"}
            overall.plot([p.rows for p in points], [p.figure(who, measure) for p in points], **look)
            ends = _evenly_spaced(points)
            if who == "constant":  # The best constant is that of the whole stream, which stretches do not add up to.
                recent.axhline(points[-1].figure(who, measure), **look)
            else:
                values = [end.figure(who, measure, start) for start, end in zip([None, *ends], ends, strict=False)]
                recent.plot([p.rows for p in ends], values, **look)
        overall.set_xscale("log")
        overall.xaxis.set_major_formatter(ticker.EngFormatter(sep=""))
        overall.xaxis.set_minor_formatter(ticker.NullFormatter())
        for axes in overall, recent:
            _frame(axes)
        legend, title = [line[:2] for line in known], title[0].upper() + title[1:]
        yield Chart(f"{title} so far", "Over all the rows up to each point.", _svg(overall), legend)
        yield Chart(f"{title} along the stream", "Stretch by stretch, so drift shows as a rise.", _svg(recent), legend)


def bound(summary: Summary, certificate: Any) -> Iterator[Chart]:
    if certificate is None or certificate.bound is None or not math.isfinite(certificate.bound):
        return
    axes, points = _axes("rows", f"total {certificate.measure}"), _points(summary)
    key = "model", "error_rate" if certificate.measure == "mistakes" else "loss"
    totals = [point.means[key].total if key in point.means else 0.0 for point in points]
    # The certified run knew the classes from the start, so it may differ a little. Another loss would differ a lot.
    if math.isclose(totals[-1], certificate.loss, rel_tol=0.1, abs_tol=2):
        axes.plot([0, *(point.rows for point in points)], [0, *totals], color=COLORS[0])
    axes.plot(summary.rows, certificate.loss, "o", color=COLORS[0])
    axes.axhline(certificate.bound, color=COLORS[3])
    legend = [(certificate.measure, COLORS[0]), ("proven bound", COLORS[3])]
    if certificate.comparator_loss is not None:
        axes.axhline(certificate.comparator_loss, color=_GREY, linestyle="--")
        legend.append(("comparator", _GREY))
    axes.set_xlim(left=0)
    yield Chart("The bound", "What the theorem allows the total to be at the last row.", _svg(axes), legend)


def calibration(evaluations: Sequence[Evaluation]) -> Iterator[Chart]:
    drawn = [(i, each) for i, each in enumerate(evaluations) if each.summary.calibration.any()]
    if not drawn:
        return
    axes, lowest = _axes("probability of the predicted class", "share that was right"), 0.5
    for i, each in drawn:
        weights, confidence, hits = each.summary.calibration[:, each.summary.calibration[0] > 0]
        sizes = 8 + 160 * np.sqrt(weights / weights.sum())
        axes.scatter(confidence / weights, hits / weights, sizes, color(i), alpha=0.75, linewidths=0)
        lowest = min(lowest, (confidence / weights).min())
    axes.plot([lowest, 1], [lowest, 1], color=_PALE, linestyle="--", zorder=0)
    caption = "Honest probabilities lie on the diagonal. Larger dots hold more rows."
    yield Chart("Calibration", caption, _svg(axes), [(each.name, color(i)) for i, each in drawn])


def residuals(evaluations: Sequence[Evaluation]) -> Iterator[Chart]:
    if evaluations[0].summary.task != "regress":
        return
    legend = [(each.name, color(i)) for i, each in enumerate(evaluations)]
    for column, across, title in (
        (1, "prediction", "Residuals by prediction"),
        (0, "rows", "Residuals along the stream"),
    ):
        axes = _axes(across, "target − prediction")
        for i, each in enumerate(evaluations):
            sample = each.summary.residuals[len(each.summary.residuals) // 50 :]
            axes.plot(sample[:, column], sample[:, 2], ".", color=color(i), markersize=3, alpha=0.5)
        axes.axhline(0, color=_GREY, linewidth=1)
        yield Chart(
            title, "Evenly spaced rows, after the first 2%. A pattern is something unlearned.", _svg(axes), legend
        )


def leaders(evaluation: Evaluation, suffix: str) -> Iterator[Chart]:
    points = [point for point in evaluation.summary.curve if point.shares]
    if len(points) < 2:
        return
    named = [named_shares(evaluation.model, point.shares or {}) for point in points]
    names, rows = list(named[-1]), [point.rows for point in points]
    shares = np.array([[each.get(name, 0.0) for each in named] for name in names])
    top = np.argsort(-shares @ np.diff([0, *rows]))[: len(COLORS) - 1]
    legend, bands = [(names[j], color(i)) for i, j in enumerate(top)], list(shares[top])
    if len(top) < len(names):
        legend.append(("the others", _PALE))
        bands.append(shares.sum(axis=0) - shares[top].sum(axis=0))
    axes = _axes("rows", "share")
    axes.stackplot(rows, bands, colors=[shade for _, shade in legend], alpha=0.9, linewidth=0)
    axes.margins(0)
    yield Chart(f"Who led when{suffix}", "Each expert's or lane's share of the prediction.", _svg(axes), legend)


def spectrum(values: list[float], suffix: str) -> Iterator[Chart]:
    if values:
        axes = _axes("rank", "value")
        axes.bar(np.arange(1, len(values[:64]) + 1), values[:64], color=COLORS[0])
        axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True))
        caption = f"The {len(values[:64])} largest eigenvalues. Those that stand out mark the learned subspace."
        yield Chart(f"Spectrum{suffix}", caption, _svg(axes))


def _points(summary: Summary) -> list[Point]:
    return [point for point in summary.curve if point.rows < summary.rows] + [summary.now()]


def _evenly_spaced(points: list[Point]) -> list[Point]:
    stride = 1 << (points[-1].rows // _WINDOWS).bit_length()
    ends = [point for point in points if point.rows % stride == 0]
    return ends + points[-1:] if points[-1].rows - ends[-1].rows > stride / 2 else ends


def _frame(axes: Any) -> None:
    """Let the first few rows, where anything can happen, run off the top."""
    later = np.concatenate([np.asarray(y := line.get_ydata(), float)[len(y) // 8 :] for line in axes.lines])
    if (later := later[np.isfinite(later)]).size and later.min() >= 0 and later.max() > 0:
        axes.set_ylim(0, min(axes.get_ylim()[1], 1.6 * later.max()))


def _axes(across: str, up: str) -> Any:
    axes = Figure(figsize=(5.4, 3.1), layout="constrained").add_subplot(xlabel=across, ylabel=up)
    if across == "rows":
        axes.xaxis.set_major_formatter(ticker.EngFormatter(sep=""))
    return axes


def _svg(axes: Any) -> str:
    """The picture as an element of a page: without the prologue, metadata and namespaces of a file."""
    text = io.StringIO()
    axes.figure.savefig(text, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))
    return re.sub(r' xmlns(:\w+)?="[^"]*"', "", text.getvalue()[text.getvalue().index("<svg") :])
