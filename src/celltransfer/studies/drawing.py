"""The kinds of figure that several studies use. Each returns the figure and its source table."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from celltransfer.report import flows, matrices, scatter
from celltransfer.report.distributions import box_rows, name_rows, rows_height
from celltransfer.report.layouts import Drawing
from celltransfer.report.style import CHARACTER_WIDTH, label_width, new_figure, shorten

MAP_SIDE = 2.6  # inches
MOST_COLUMNS = 4


@dataclass(frozen=True)
class Panel:
    """A figure of a study that is yet to be drawn."""

    name: str
    caption: str
    draw: Callable[[], Drawing]


def grid(
    titles: Sequence[str], width: float, height: float, *, columns: int = MOST_COLUMNS, margin: float = 0
) -> tuple[Figure, list[Axes]]:
    """One titled panel of this size for each title, with `margin` inches to spare for a legend."""
    columns = min(columns, len(titles))
    rows = ceil(len(titles) / columns)
    figure = new_figure(width * columns + margin, height * rows)
    places = figure.add_gridspec(rows, columns)
    return figure, [
        figure.add_subplot(places[index], title=shorten(title, int(width / CHARACTER_WIDTH)))
        for index, title in enumerate(titles)
    ]


def map_grid(titles: Sequence[str], columns: int, margin: float) -> tuple[Figure, list[Axes]]:
    """Panels that a PDF holds as one picture, under titles that stay text.

    Rasterised one by one, each panel would take the time and memory of a picture of the whole page.
    """
    figure, titled = grid(titles, MAP_SIDE, MAP_SIDE, columns=columns, margin=margin)
    for ax in titled:
        ax.set_axis_off()
    places = [place for ax in titled if (place := ax.get_subplotspec())]
    return figure, [figure.add_subplot(place, rasterized=True, zorder=-1) for place in places]


def label_maps(
    xy: np.ndarray | Sequence[np.ndarray], layers: pd.DataFrame, colours: Mapping[str, str], columns: int = MOST_COLUMNS
) -> Drawing:
    """One map per column of `layers`, on shared positions or on its own."""
    places = [xy] * layers.shape[1] if isinstance(xy, np.ndarray) else xy
    height = MAP_SIDE * ceil(layers.shape[1] / columns)
    margin = scatter.legend_size(colours, height)[1]
    figure, axes = map_grid(list(layers), columns, margin)
    for ax, (_, layer), points in zip(axes, layers.items(), places, strict=True):
        placed = np.isfinite(points).all(axis=1)
        scatter.categorical_scatter(ax, points[placed], layer[placed], colours)
    scatter.colour_legend(figure, colours)
    named = {"": xy} if isinstance(xy, np.ndarray) else {f"{name} ": at for name, at in zip(layers, xy, strict=True)}
    return figure, _with_positions(layers, named)


def value_maps(xy: np.ndarray, values: pd.DataFrame, columns: int = MOST_COLUMNS) -> Drawing:
    """One map per column of `values`, each from its own lowest value to its highest."""
    figure, axes = map_grid(list(values), columns, margin=0.8)
    placed = np.isfinite(xy).all(axis=1)
    for ax, (_, column) in zip(axes, values.items(), strict=True):
        scaled = (column - column.min()) / (np.ptp(column) or 1)
        points = scatter.continuous_scatter(ax, xy[placed], scaled[placed], cmap="cividis", vmin=0, vmax=1)
    figure.colorbar(points, ax=axes, label="Log expression, scaled by panel", shrink=1 / ceil(len(axes) / columns))
    return figure, _with_positions(values.round(3), {"": xy})


def sankeys(tables: Mapping[str, pd.DataFrame], colours: Mapping[str, str]) -> Drawing:
    width, height = np.max([flows.sankey_size(table) for table in tables.values()], axis=0)
    figure, axes = grid(list(tables), width, height, columns=3)
    drawn = [flows.sankey(ax, table, colours).assign(panel=title) for ax, (title, table) in _each(axes, tables)]
    return figure, pd.concat(drawn)


def confusion_matrices(truth: pd.Series, predictions: pd.DataFrame) -> Drawing:
    tables = {title: matrices.confusion_table(truth, labels) for title, labels in predictions.items()}
    shares = {str(title): table.div(table.sum(axis=1), axis=0) for title, table in tables.items()}
    return heat_maps(shares, "Share of the true type (rows) given each label", vmin=0, vmax=1)


def heat_maps(
    tables: Mapping[str, pd.DataFrame], legend: str, *, vmin: float, vmax: float, cmap: str = "Blues"
) -> Drawing:
    """Tables on one colour scale."""
    numbers = matrices.number_format(max(tables.values(), key=lambda table: table.size))
    width, height = np.max([matrices.heat_map_size(table, numbers) for table in tables.values()], axis=0)
    figure, axes = grid(list(tables), width + 0.3, max(height + 0.4, 3), columns=3, margin=0.8)
    for ax, (_, table) in _each(axes, tables):
        mesh = matrices.heat_map(ax, table, cmap=cmap, vmin=vmin, vmax=vmax, numbers=numbers)
    figure.colorbar(mesh, ax=axes, label=legend, shrink=1 / ceil(len(axes) / 3))
    source = pd.concat({title: table.stack() for title, table in tables.items()}, names=["panel", "row", "column"])
    return figure, source.reset_index(name="value")


def boxes(samples: Mapping[str, Mapping[str, pd.Series]], colours: Sequence[str], axis: str) -> Drawing:
    """One panel for each outer key, with one box for each inner key. `colours` repeat down the rows."""
    rows = max(samples.values(), key=len)
    figure, axes = grid(list(samples), 2.4 + label_width(rows), rows_height(len(rows)), columns=3)
    summaries = {}
    for ax, (title, groups) in _each(axes, samples):
        box_rows(ax, list(groups.values()), [colours[row % len(colours)] for row in range(len(groups))], dots=False)
        name_rows(ax, groups)
        ax.set_xlabel(axis)
        summaries[title] = pd.DataFrame({name: values.describe() for name, values in groups.items()}).T
    return figure, pd.concat(summaries, names=["panel", "row"]).reset_index()


def dot_rows(ax: Axes, table: pd.DataFrame, colours: Sequence[str], spread: pd.DataFrame | None = None) -> None:
    """One row for each of the table's rows, with a marker for each of its columns."""
    offsets = np.linspace(-0.25, 0.25, table.shape[1]) if spread is not None else np.zeros(table.shape[1])
    for (name, values), colour, marker, offset in zip(table.items(), colours, "osD^", offsets, strict=False):
        errors = None if spread is None else spread[name].fillna(0)
        places = np.arange(len(table)) + offset
        ax.errorbar(values, places, xerr=errors, fmt=marker, color=colour, markersize=4, linewidth=0.7, label=name)
    name_rows(ax, table.index)


def _each(axes: list[Axes], panels: Mapping) -> Iterator:
    return zip(axes, panels.items(), strict=True)


def _with_positions(table: pd.DataFrame, places: Mapping[str, np.ndarray]) -> pd.DataFrame:
    columns = {f"{name}{axis}": xy[:, i].round(4) for name, xy in places.items() for i, axis in enumerate("xy")}
    return pd.concat([pd.DataFrame(columns), table.reset_index(drop=True)], axis=1)
