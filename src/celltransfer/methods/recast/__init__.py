"""recast: train on the reference as the query sees it, then let the query's own structure clean up the result."""

import numpy as np

from celltransfer.io.cells import Query, Reference
from celltransfer.methods.contract import Context, Prediction
from celltransfer.methods.preprocessing import row_blocks, sample_rows
from celltransfer.methods.recast.fitting import fit
from celltransfer.methods.recast.options import Options
from celltransfer.methods.recast.tissue import with_spatial_prior
from celltransfer.progress import progress

__all__ = ["Options", "run"]

BLOCK_ELEMENTS = 2**21


def run(reference: Reference, query: Query, options: Options, context: Context) -> Prediction:
    rng = np.random.default_rng(context.seed)
    shared, measured = query.counts, query.all_counts if options.all_genes else query.counts
    n_cells = shared.shape[0]
    probabilities, novelty = np.empty((n_cells, len(reference.types)), np.float32), np.empty(n_cells, np.float32)

    fitted = sample_rows(n_cells, options.fitted_cells, rng)
    sample = fit(reference, shared[fitted], measured[fitted], options, rng)
    probabilities[fitted], novelty[fitted] = sample.probabilities, sample.novelty
    others = np.delete(np.arange(n_cells), fitted)
    for block in progress(list(row_blocks(len(others), len(sample.variable), BLOCK_ELEMENTS)), "recast"):
        rows = others[block]
        probabilities[rows], novelty[rows] = sample.extend(shared[rows], measured[rows])

    if options.spatial_prior and query.coordinates is not None:
        probabilities = with_spatial_prior(probabilities, query.coordinates, query.sections)
    return Prediction.from_probabilities(probabilities, novelty=novelty, novel=novelty >= 1)
