"""From a method's prediction to a result with one row for every cell of the query's file."""

from typing import Any

import numpy as np
import pandas as pd

from celltransfer.io.align import Aligned
from celltransfer.io.columns import UNASSIGNED
from celltransfer.io.notes import Notes
from celltransfer.markers import marker_table
from celltransfer.methods.contract import REJECTED, Prediction
from celltransfer.result import Result

LOW_SIGNAL_COUNTS = 10
LOW_SIGNAL_GENES = 5
LOW_SIGNAL_PANEL_SHARE = 0.1  # on a small panel, a good cell shows few genes
STATUSES = np.array(["ok", "novel", "low_signal", "rejected"], dtype=object)  # a later one overrides an earlier one


def find_low_signal(data: Aligned, counts: int | None, genes: int | None, notes: Notes) -> np.ndarray:
    """The cells of `data.query` with too few counts or genes, among the shared genes, to trust their label."""
    matrix = data.query.counts
    if genes is None:
        genes = min(LOW_SIGNAL_GENES, int(LOW_SIGNAL_PANEL_SHARE * matrix.shape[1]))
    if counts is None:
        counts = LOW_SIGNAL_COUNTS if data.counts_known else 0
    low = (np.diff(matrix.indptr) < genes) | (matrix @ np.ones(matrix.shape[1], np.float32) < counts)
    if low.any():
        rule = f"under {counts} counts or {genes} genes" if counts else f"under {genes} genes"
        notes.add(f"Query: cells with {rule} among the shared genes are labelled, but low_signal ({low.sum():,}).")
    return low


def build_result(
    method: str,
    prediction: Prediction,
    data: Aligned,
    *,
    index: pd.Index,
    low_signal: np.ndarray,
    extras: frozenset[str],
    settings: dict[str, Any],
    notes: Notes,
) -> Result:
    types, kept = data.reference.types, data.has_counts

    def for_all_cells(values: np.ndarray, fill: Any) -> np.ndarray:
        if kept.all():
            return values
        padded = np.full((len(kept), *values.shape[1:]), fill, values.dtype)
        padded[kept] = values
        return padded

    status = np.zeros(len(prediction.labels), np.int8)
    for code, applies in enumerate((prediction.novel, low_signal, prediction.labels == REJECTED), start=1):
        if applies is not None:
            status[applies] = code
    confidence = np.full(len(status), np.nan) if prediction.confidence is None else prediction.confidence
    columns = {
        "label": for_all_cells(np.array([*types, UNASSIGNED], dtype=object)[prediction.labels], UNASSIGNED),
        "confidence": for_all_cells(np.clip(confidence, 0, 1).astype(np.float32), np.nan),
        "status": for_all_cells(STATUSES[status], "low_signal"),
    }
    if prediction.novelty is not None:
        columns["novelty"] = for_all_cells(prediction.novelty.astype(np.float32), np.nan)

    if index.name in columns:  # segmentation tools call their cells' numbers "label"; pandas would confuse the two
        index = index.rename(None)

    probabilities = prediction.probabilities
    if probabilities is None:
        probabilities = prediction.labels[:, None] == np.arange(len(types))
    probabilities = for_all_cells(probabilities.astype(np.float32, copy=False), 0)
    embedding = reconstruction = None
    if "embedding" in extras and prediction.embedding is not None:
        embedding = for_all_cells(prediction.embedding, np.nan)
    if "reconstruction" in extras and prediction.reconstruction is not None:
        values = for_all_cells(prediction.reconstruction, np.nan)
        reconstruction = pd.DataFrame(values, index, prediction.feature_genes, copy=False)
    markers = marker_table(prediction, data.query, types, notes) if "markers" in extras else None
    if settings["orthologs"]:  # results describe the query, so they use its species' names
        own_names = data.query_genes.to_dict()
        if markers is not None:
            markers["gene"] = [own_names.get(gene, gene) for gene in markers["gene"].tolist()]
        if reconstruction is not None:
            reconstruction.columns = [own_names.get(gene, gene) for gene in reconstruction.columns]
    return Result(
        method=method,
        cells=pd.DataFrame(columns, index),
        probabilities=pd.DataFrame(probabilities, index, list(types), copy=False),
        genes=tuple(data.query_genes),
        notes=tuple(notes.lines),
        markers=markers,
        embedding=embedding,
        reconstruction=reconstruction,
        settings=settings,
    )
