"""Control: every cell gets the reference's commonest type."""

import numpy as np

from celltransfer.io.cells import Query, Reference
from celltransfer.methods.contract import Context, NoOptions, Prediction


def run(reference: Reference, query: Query, options: NoOptions, context: Context) -> Prediction:
    return Prediction(labels=np.full(query.counts.shape[0], np.bincount(reference.labels).argmax()))
