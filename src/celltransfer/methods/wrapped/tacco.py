"""TACCO: optimal transport from cells to the types' profiles, with platform normalisation and bisectioning."""

import numpy as np

from celltransfer.io.cells import Query, Reference
from celltransfer.methods.contract import REJECTED, Context, NoOptions, Prediction
from celltransfer.methods.wrapped.calling import contained
from celltransfer.methods.wrapped.handover import LABELS, as_anndata, labelled_anndata, type_names


def run(reference: Reference, query: Query, options: NoOptions, context: Context) -> Prediction:
    cells = as_anndata(query.counts)
    with contained():
        import tacco

        table = tacco.tl.annotate(
            cells,
            labelled_anndata(reference),
            LABELS,
            assume_valid_counts=True,
            # It drops the genes that are the same in every cell, which for a single cell is all of them.
            remove_constant_genes=cells.n_obs > 1,
            verbose=0,
        )
    # A cell that has counts only on dropped genes comes back without values.
    fractions = table.reindex(index=cells.obs_names, columns=type_names(reference)).fillna(0).to_numpy(np.float64)
    totals = fractions.sum(axis=1)
    answered = totals > 0
    fractions[answered] /= totals[answered, None]
    fractions[~answered] = 1 / len(reference.types)
    return Prediction(
        labels=np.where(answered, fractions.argmax(axis=1), REJECTED),
        probabilities=fractions,
        confidence=np.where(answered, fractions.max(axis=1), 0),
    )
