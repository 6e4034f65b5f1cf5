"""What the pictures share. Matplotlib is imported only when new axes are needed."""

from typing import Any

from winnow.errors import import_extra

#: Matplotlib's axes, which cannot be named where the plot extra is absent.
Axes = Any


def axes(ax: Axes, projection: str | None = None) -> Axes:
    """`ax`, or if it is None the axes of a new figure."""
    if ax is not None:
        return ax
    return import_extra("matplotlib.pyplot", "plot").figure(layout="constrained").add_subplot(projection=projection)


def mark(ax: Axes, point: Any, name: str, offset: tuple[float, float] = (5, 5)) -> None:
    """A dot, with its name `offset` points away."""
    ax.plot(*point, "o", color="black", markersize=4, zorder=4)
    side = "left" if offset[0] >= 0 else "right"
    ax.annotate(name, tuple(point), xytext=offset, textcoords="offset points", horizontalalignment=side)
