"""The Python interface."""

from typing import Any

import numpy as np
import pandas as pd
from anndata import AnnData

from celltransfer.io.align import align
from celltransfer.methods.contract import Context
from celltransfer.methods.options import build_options
from celltransfer.methods.registry import DEFAULT_METHOD, Method, find_method
from celltransfer.result import UNASSIGNED, Result


def annotate(
    query: AnnData,
    reference: AnnData,
    *,
    labels: str,
    method: str | Method = DEFAULT_METHOD,
    section: str | None = None,
    platform: str | None = None,
    orthologs: str | None = None,
    seed: int = 0,
    device: str = "auto",
    markers: bool = False,
    embedding: bool = False,
    reconstruction: bool = False,
    **options: Any,
) -> Result:
    """Label the query's cells with the reference's types."""
    entry = method if isinstance(method, Method) else find_method(method)
    entry.check_installed()
    data = align(
        query, reference, labels=labels, section=section, platform=platform, orthologs=orthologs,
        needs_counts=entry.needs_counts,
    )  # fmt: skip
    asked = {"markers": markers, "embedding": embedding, "reconstruction": reconstruction}
    context = Context(seed=seed, extras=frozenset(name for name in asked if asked[name]))
    prediction = entry.load().run(data.reference, data.query, build_options(entry, options), context)
    types, kept = data.reference.types, data.has_counts
    cells = pd.DataFrame({"label": UNASSIGNED, "confidence": np.nan, "status": "low_signal"}, index=query.obs_names)
    cells.loc[kept, "label"] = np.array([*types, UNASSIGNED])[prediction.labels]
    cells.loc[kept, "status"] = np.where(prediction.labels < 0, "rejected", "ok")
    if prediction.confidence is not None:
        cells.loc[kept, "confidence"] = prediction.confidence
    if prediction.novelty is not None:
        cells.loc[kept, "novelty"] = prediction.novelty
    if prediction.novel is not None:
        cells.loc[kept, "status"] = np.where(prediction.novel, "novel", cells["status"][kept])
    probabilities = np.zeros((query.n_obs, len(types)), np.float32)
    one_hot = prediction.labels[:, None] == np.arange(len(types))
    probabilities[kept] = one_hot if prediction.probabilities is None else prediction.probabilities
    return Result(method=entry.name, cells=cells, probabilities=pd.DataFrame(probabilities, query.obs_names, types))
