"""Control: every cell gets the type of a random reference cell."""

import numpy as np

from celltransfer.io.cells import Query, Reference
from celltransfer.methods.contract import Context, NoOptions, Prediction


def run(reference: Reference, query: Query, options: NoOptions, context: Context) -> Prediction:
    return Prediction(labels=np.random.default_rng(context.seed).choice(reference.labels, query.counts.shape[0]))
