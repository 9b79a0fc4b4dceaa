"""The page that `celltransfer annotate --report` writes."""

from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData

from celltransfer.methods.registry import METHODS
from celltransfer.report import plots
from celltransfer.report.markers import detection_by_type, top_markers
from celltransfer.report.page import write_page
from celltransfer.report.style import png_bytes
from celltransfer.result import Result

GENES_PER_TYPE = 3
STATUS_MEANINGS = {
    "ok": "Labelled, with nothing to flag.",
    "low_signal": "Too few counts to trust a label.",
    "novel": "Fits no reference type; the label is only the nearest one.",
    "rejected": "The method refused to label it.",
}


def write_run_report(result: Result, query: AnnData, path: Path | str) -> None:
    """Write one self-contained page: what was read, the maps, composition, confidence, flagged cells and markers."""
    cells = result.cells.astype({"label": str, "status": str})
    flagged = cells["status"] != "ok"
    has_confidence = cells["confidence"].notna().any()
    genes = pd.DataFrame(columns=["cell_type", "gene"])
    if query.X is not None:
        detected = detection_by_type(result, query)
        genes = top_markers(result, detected, GENES_PER_TYPE)

    figures = {"composition": plots.composition(result)}
    if has_confidence:
        figures["confidence"] = plots.confidence(result)
    if len(genes):
        figures["markers"] = plots.markers(result, query, genes_per_type=GENES_PER_TYPE)
    basis = next((name for name in ("spatial", "X_umap") if _can_be_drawn(query, name)), None)
    if basis:
        for colour, wanted in {"label": True, "confidence": has_confidence, "status": flagged.any()}.items():
            if wanted:
                figures[f"{colour}_map"] = plots.tissue_map(result, query, colour=colour, basis=basis)

    types = pd.DataFrame(
        {
            "cells": cells["label"].value_counts(),
            "confidence": cells.groupby("label")["confidence"].median(),
            "flagged": flagged.groupby(cells["label"].to_numpy()).sum(),
            "genes": genes.groupby("cell_type", observed=True)["gene"].agg(", ".join),
        }
    ).dropna(subset="cells")
    section = result.settings.get("section")
    by_section = None
    if section:
        sections = query.obs[section].astype(str).to_numpy()
        by_section = pd.crosstab(sections, cells["label"].to_numpy())
    write_page(
        "run.html",
        path,
        result=result,
        method=METHODS.get(result.method),
        n_cells=len(cells),
        statuses=cells["status"].value_counts().to_dict(),
        meanings=STATUS_MEANINGS,
        confidence=cells["confidence"].median() if has_confidence else np.nan,
        types=types.sort_values("cells", ascending=False),
        unused_types=result.probabilities.columns.difference(types.index).tolist(),
        by_section=by_section,
        colours=plots.colours(result),
        basis=basis,
        figures={name: png_bytes(figure) for name, figure in figures.items()},
    )


def _can_be_drawn(query: AnnData, basis: str) -> bool:
    return basis in query.obsm and query.obsm[basis].ndim == 2 and query.obsm[basis].shape[1] >= 2
