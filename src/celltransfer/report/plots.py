"""Plots of a result, as `celltransfer.pl`. Each returns a matplotlib Figure, and leaves pyplot's state alone."""

from math import ceil

import numpy as np
import pandas as pd
from anndata import AnnData
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter
from numpy.typing import ArrayLike

from celltransfer.errors import InputError, unknown_name
from celltransfer.report import flows, matrices, scatter
from celltransfer.report.colours import NO_LABEL, STATUS_COLOURS, type_colours
from celltransfer.report.distributions import box_rows, name_rows, rows_height
from celltransfer.report.markers import detection_by_type, top_markers
from celltransfer.report.style import CHARACTER_WIDTH, label_width, new_figure, shorten, style
from celltransfer.result import UNASSIGNED, Result

__all__ = ["colours", "composition", "confidence", "confusion", "markers", "sankey", "tissue_map"]

MAP_SIDES = (5.5, 12)  # the smallest and largest width of a map, in inches
SECTION_SIDE = 3.2
COLOUR_BAR_WIDTH = 0.9


def colours(result: Result) -> dict[str, str]:
    """The colour of each reference type in every plot of this result; scanpy takes it as `palette`."""
    return type_colours(result.probabilities.columns)


@style()
def tissue_map(
    result: Result, query: AnnData, *, colour: str = "label", basis: str = "spatial", section: str | None = None
) -> Figure:
    """The cells at `query.obsm[basis]`, coloured by a column of `result.cells`.

    `section` is the query's column of sections, by default the one given to `annotate`. Each gets its own tile.
    Another basis, such as "X_umap", is drawn in one piece unless `section` is given.
    """
    _check_cells(result, query)
    if basis not in query.obsm:
        raise unknown_name("entry of the query's obsm", basis, query.obsm)
    if colour not in result.cells:
        raise unknown_name("column of the result", colour, result.cells.columns)
    if section is None and basis == "spatial":
        section = result.settings.get("section")  # type: ignore[assignment]
    sections = _column(query, section) if section else np.zeros(query.n_obs)
    xy, tiles = scatter.tile_sections(query.obsm[basis], sections)

    across = ceil(len(tiles) ** 0.5)
    width = float(np.clip(SECTION_SIDE * across, *MAP_SIDES))
    height = width / across * ceil(len(tiles) / across)
    size = scatter.point_area(scatter.POINTS_PER_INCH * scatter.TILE_FILL * width / across, len(xy) / len(tiles))
    values = result.cells[colour]
    if pd.api.types.is_numeric_dtype(values):
        figure = new_figure(width + COLOUR_BAR_WIDTH, height)
        ax = figure.subplots()
        low, high = (0, 1) if colour == "confidence" else (None, None)
        points = scatter.continuous_scatter(ax, xy, values, vmin=low, vmax=high, size=size)
        figure.colorbar(points, label=colour.capitalize(), shrink=min(2.5 / height, 1))
    else:
        present = set(values)
        palette = STATUS_COLOURS if colour == "status" else colours(result)
        shown = {name: fill for name, fill in palette.items() if name in present}
        figure = new_figure(width + scatter.legend_size(shown, height)[1], height)
        ax = figure.subplots()
        scatter.categorical_scatter(ax, xy, values, shown, size=size)
        scatter.colour_legend(figure, shown)
    if section:
        limit = max(int(scatter.TILE_FILL * width / across / CHARACTER_WIDTH), 5)
        for name, x, y in tiles.itertuples():
            ax.text(x, y + 0.02, shorten(name, limit), ha="center", va="bottom")
    return figure


@style()
def composition(result: Result) -> Figure:
    """The share of cells given each type."""
    counts = _counts(result)
    figure = new_figure(4 + label_width(counts.index), rows_height(len(counts)))
    ax = figure.subplots()
    bars = ax.barh(range(len(counts)), counts / counts.sum(), color=_fills(result, counts.index))
    ax.bar_label(bars, [f"{count:,}" for count in counts], padding=2)
    name_rows(ax, counts.index)
    ax.xaxis.set_major_formatter(PercentFormatter(1))
    ax.set_xlabel("Share of cells")
    ax.margins(x=0.15)
    return figure


@style()
def confidence(result: Result) -> Figure:
    """The spread of confidence among the cells of each type."""
    if result.cells["confidence"].isna().all():
        raise InputError(f"{result.method} gave no confidence, so there is none to plot.")
    by_type = dict(list(result.cells.groupby("label", observed=True)["confidence"]))
    types = _counts(result).index
    figure = new_figure(4 + label_width(types), rows_height(len(types)))
    ax = figure.subplots()
    box_rows(ax, [by_type[name] for name in types], _fills(result, types), dots=False)
    name_rows(ax, types)
    ax.set(xlabel="Confidence", xlim=(-0.02, 1.02))
    return figure


@style()
def markers(result: Result, query: AnnData, *, genes_per_type: int = 3) -> Figure:
    """The share of each type's cells in which the top marker genes were detected.

    The genes are the method's own markers if the result has them, and otherwise those that best set each type apart.
    """
    _check_cells(result, query)
    if genes_per_type < 1:
        raise InputError(f"genes_per_type must be at least 1, not {genes_per_type}.")
    detected = detection_by_type(result, query)
    genes = top_markers(result, detected, genes_per_type)["gene"].unique()
    if not len(genes):
        raise InputError("No gene sets a type apart in this query, so there are no markers to plot.")
    figure, ax = _matrix_figure(detected[genes].T, None)
    mesh = matrices.heat_map(ax, detected[genes].T, vmin=0, vmax=1)
    _colour_bar(figure, mesh, "Share of cells with the gene")
    return figure


@style()
def confusion(result: Result, truth: ArrayLike) -> Figure:
    """Predicted against true types. `truth` has one entry per query cell, missing where the type is unknown."""
    cells = _with_truth(result, truth)
    counts = matrices.confusion_table(cells["True"], cells["Predicted"])
    numbers = matrices.number_format(counts)
    figure, ax = _matrix_figure(counts, numbers)
    _colour_bar(figure, matrices.confusion_matrix(ax, counts, numbers=numbers), "Share of the true type")
    return figure


@style()
def sankey(result: Result, truth: ArrayLike) -> Figure:
    """How cells flow from their true, or earlier, types to the predicted ones."""
    cells = _with_truth(result, truth)
    figure = new_figure(*flows.sankey_size(cells))
    types = result.probabilities.columns
    flows.sankey(figure.subplots(), cells, type_colours(types, [*types, *cells["True"].dropna().unique()]))
    return figure


def _counts(result: Result) -> pd.Series:
    return result.cells["label"].astype(str).value_counts()


def _fills(result: Result, types: pd.Index) -> list[str]:
    palette = colours(result)
    return [palette.get(name, NO_LABEL) for name in types]


def _column(query: AnnData, name: str) -> pd.Series:
    if name not in query.obs:
        raise unknown_name("column of the query", name, query.obs.columns)
    return query.obs[name]


def _check_cells(result: Result, query: AnnData) -> None:
    if not result.cells.index.equals(query.obs_names):
        raise InputError("The query does not hold the result's cells in the same order. Pass the one you annotated.")


def _with_truth(result: Result, truth: ArrayLike) -> pd.DataFrame:
    index = result.cells.index
    if isinstance(truth, pd.Series) and truth.index.is_unique and index.isin(truth.index).all():
        truth = truth.loc[index]
    true = np.asarray(truth, object)
    if true.shape != (len(index),) or pd.isna(true).all():
        raise InputError(f"truth must have one entry for each of the {len(index):,} cells, not all of them missing.")
    return pd.DataFrame({"True": true, "Predicted": result.cells["label"].astype(object).fillna(UNASSIGNED).to_numpy()})


def _matrix_figure(table: pd.DataFrame, numbers: str | None) -> tuple[Figure, Axes]:
    width, height = matrices.heat_map_size(table, numbers)
    figure = new_figure(width + COLOUR_BAR_WIDTH, max(height, 2.5))
    return figure, figure.subplots()


def _colour_bar(figure: Figure, mesh: matrices.QuadMesh, label: str) -> None:
    figure.colorbar(mesh, label=label, shrink=min(2.5 / figure.get_figheight(), 1))
