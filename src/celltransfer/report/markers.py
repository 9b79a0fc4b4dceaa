"""Marker genes of the predicted types, for checking a result by eye."""

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy.sparse import csr_matrix

from celltransfer.errors import InputError
from celltransfer.result import UNASSIGNED, Result

CHUNK_CELLS = 10_000


def detection_by_type(result: Result, query: AnnData) -> pd.DataFrame:
    """Types × genes: the share of cells with a value above 0, which is the same for counts and for their logs."""
    if query.X is None:
        raise InputError("The query has no X, so there are no markers to plot.")
    codes, types = pd.factorize(result.cells["label"].astype(str), sort=True)
    membership = csr_matrix((np.ones(len(codes), np.float32), (np.arange(len(codes)), codes)))
    detected = np.zeros((len(types), query.n_vars))
    for chunk, start, end in query.chunked_X(CHUNK_CELLS):
        detected += (membership[start:end].T @ csr_matrix(chunk > 0)).toarray()
    shares = pd.DataFrame(detected / np.bincount(codes)[:, None], types, query.var_names)
    return shares.loc[types != UNASSIGNED, ~query.var_names.duplicated()]


def top_markers(result: Result, detected: pd.DataFrame, genes_per_type: int) -> pd.DataFrame:
    """`cell_type` and `gene`, best first within each type.

    Without markers from the method, a gene scores its detection in the type less its mean detection in the others.
    """
    if result.markers is not None:
        # Markers carry the reference's gene names, which may differ from the query's in letter case.
        in_query = dict(zip(detected.columns.str.upper(), detected.columns, strict=True))
        ranked = result.markers.sort_values(["cell_type", "rank"])
        ranked = ranked.assign(gene=ranked["gene"].str.upper().map(in_query)).dropna(subset="gene")
    else:
        lead = detected - (detected.sum() - detected) / max(len(detected) - 1, 1)
        best = [(name, gene) for name, row in lead.iterrows() for gene in row[row > 0].nlargest(genes_per_type).index]
        ranked = pd.DataFrame(best, columns=["cell_type", "gene"])
    return ranked.groupby("cell_type", observed=True).head(genes_per_type)[["cell_type", "gene"]]
