"""Box plots with one row per name. Rows, unlike columns, keep long names level and legible."""

from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba_array
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator
from numpy.typing import ArrayLike

from celltransfer.report.colours import INK
from celltransfer.report.style import ROW_HEIGHT, shorten

BOX_HEIGHT = 0.64  # rows are 1 apart
WHISKER_REACH = 1.5  # interquartile ranges
MOST_OUTLIERS = 200  # drawn per box
LONGEST_ROW_NAME = 48


def rows_height(n_rows: int) -> float:
    """The height in inches of a panel with this many rows, its title and its axis."""
    return max(1.1 * ROW_HEIGHT * n_rows, 0.9) + 0.8


def name_rows(ax: Axes, names: Iterable[str], *, shown: bool = True) -> None:
    """Put the first name at the top. A panel beside one that shows the same names need not."""
    labels = [shorten(name, LONGEST_ROW_NAME) for name in names]
    ax.set_yticks(range(len(labels)) if shown else [], labels if shown else [], parse_math=False)
    ax.set_ylim(len(labels) - 0.4, -0.6)
    ax.tick_params(axis="y", length=0)
    ax.grid(axis="x")


def box_rows(
    ax: Axes,
    samples: Sequence[ArrayLike],
    colours: Sequence[str],
    *,
    places: Sequence[float] | None = None,
    height: float = BOX_HEIGHT,
    dots: bool = True,
) -> None:
    """One box per sample (quartiles, and Tukey's whiskers), with a diamond at the mean and a dot per value.

    The boxes lie at `places` on the y axis: by default 0, 1, 2 and so on. Without `dots`, only outliers get one.
    """
    jitter = np.random.default_rng(0)
    boxes, lines, means, points, shown = [], [], [], [], []
    for row, sample, colour in zip(places or range(len(samples)), samples, colours, strict=True):
        values = np.asarray(sample, float)
        values = values[~np.isnan(values)]
        if not len(values):
            continue
        low, median, high = np.percentile(values, [25, 50, 75])
        reach = WHISKER_REACH * (high - low)
        outlying = (values < low - reach) | (values > high + reach)
        inside = values[~outlying]
        top, bottom = row - height / 2, row + height / 2
        boxes.append([(low, top), (high, top), (high, bottom), (low, bottom)])
        lines += [[(inside.min(initial=low), row), (low, row)], [(high, row), (inside.max(initial=high), row)]]
        lines.append([(median, top), (median, bottom)])
        means.append((values.mean(), row))
        shown.append(colour)
        dotted = values if dots else jitter.permutation(values[outlying])[:MOST_OUTLIERS]
        points.append(np.column_stack([dotted, row + jitter.uniform(-0.4, 0.4, len(dotted)) * height]))
    if not boxes:
        return
    # A few collections for all rows draw many times faster than Axes.boxplot's artists for each.
    edges = to_rgba_array(shown)
    fills = to_rgba_array(edges, alpha=0.3 if dots else 0.8)
    ax.add_collection(PolyCollection(boxes, facecolors=fills, edgecolors=edges, linewidths=0.7))
    ax.add_collection(LineCollection(lines, colors=INK, linewidths=0.5, zorder=3))
    shades = np.repeat(edges, [len(block) for block in points], axis=0)
    x, y = np.concatenate(points).T
    ax.scatter(x, y, s=6, c=shades, alpha=0.75, linewidths=0)
    x, y = np.transpose(means)
    ax.scatter(x, y, marker="D", s=20 * height, c="white", edgecolors=INK, linewidths=0.6, zorder=4)


def log_x(ax: Axes, values: ArrayLike) -> None:
    """A logarithmic x axis that spans these positive values, with plain numbers as its ticks."""
    known = np.asarray(values, float)
    known = known[~np.isnan(known)]
    low, high = (known.min() / 1.6, known.max() * 1.6) if len(known) else (1, 10)
    ax.set(xscale="log", xlim=(low, high))
    decades = np.log10(high / low)
    steps = (1, 2, 5) if decades < 1.7 else (1, 3) if decades < 2.7 else (1,)
    # Within a fivefold range, round logarithmic ticks are too few, and matplotlib's stand-ins collide.
    ax.xaxis.set_major_locator(MaxNLocator(4) if high < 5 * low else LogLocator(subs=steps, numticks=6))
    ax.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}" if value < 1000 else f"{value / 1000:g}k"))
    ax.xaxis.set_minor_locator(NullLocator())
