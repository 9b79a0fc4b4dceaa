"""Bringing a reference and a query onto the same genes."""

from dataclasses import dataclass
from importlib.resources import files

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy.sparse import csr_matrix

from celltransfer.io.cells import Query, Reference


@dataclass(frozen=True)
class Aligned:
    reference: Reference
    query: Query
    has_counts: np.ndarray  # which of the file's query cells `query` holds


def align(
    query: AnnData,
    reference: AnnData,
    *,
    labels: str,
    section: str | None = None,
    platform: str | None = None,
    orthologs: str | None = None,
    needs_counts: bool = False,
) -> Aligned:
    reference_keys, query_keys = reference.var_names.str.upper(), query.var_names.str.upper()
    if orthologs:
        table = pd.read_csv(str(files("celltransfer") / "data" / "orthologs_mouse_human.tsv.gz"), sep="\t")
        ours, theirs = (table[f"{species}_symbol"].str.upper() for species in orthologs.split(":"))
        mapping = dict(zip(theirs, ours, strict=True))
        query_keys = pd.Index([mapping.get(key, f"?{key}") for key in query_keys])
    shared, in_reference, in_query = np.intersect1d(reference_keys, query_keys, return_indices=True)
    genes = reference.var_names.to_numpy()[in_reference]

    def values(data: AnnData, columns: np.ndarray) -> tuple[csr_matrix, np.ndarray, np.ndarray, csr_matrix]:
        whole = csr_matrix(data.X, dtype=np.float32)
        if needs_counts:
            whole = whole.rint()
            whole.eliminate_zeros()
        part = whole[:, columns].sorted_indices()
        return part, np.asarray(whole.sum(axis=1)).ravel(), np.asarray(part.sum(axis=1)).ravel() > 0, whole

    counts, totals, keep, _ = values(reference, in_reference)
    keep &= reference.obs[labels].notna().to_numpy()
    codes, types = pd.factorize(reference.obs[labels][keep].astype(str))
    labelled = Reference(counts=counts[keep], genes=genes, totals=totals[keep], labels=codes, types=tuple(types))
    counts, totals, keep, whole = values(query, in_query)
    counts = counts[keep]
    unlabelled = Query(
        counts=counts,
        genes=genes,
        totals=totals[keep],
        all_counts=counts if len(shared) == query.n_vars else whole[keep][:, np.argsort(query_keys)].sorted_indices(),
        coordinates=np.asarray(query.obsm["spatial"])[keep, :2] if "spatial" in query.obsm else None,
        sections=pd.factorize(query.obs[section][keep])[0] if section else np.zeros(keep.sum(), int),
        platform=platform,
    )
    return Aligned(labelled, unlabelled, keep)
