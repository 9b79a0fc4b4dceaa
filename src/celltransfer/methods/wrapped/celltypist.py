"""CellTypist: one-versus-rest logistic regression on scaled genes, trained on the reference."""

import os

import numpy as np
from scipy.special import log_expit, softmax

from celltransfer.io.cells import Query, Reference
from celltransfer.methods.contract import Context, NoOptions, Prediction
from celltransfer.methods.preprocessing import log_normalise
from celltransfer.methods.wrapped.calling import contained
from celltransfer.methods.wrapped.handover import LABELS, as_anndata, labelled_anndata, type_names

BLOCK_CELLS = 5000  # CellTypist makes its query dense


def run(reference: Reference, query: Query, options: NoOptions, context: Context) -> Prediction:
    with contained() as folder:
        os.environ["CELLTYPIST_FOLDER"] = str(folder)  # importing it creates this folder, by default in HOME
        import celltypist

        labelled = labelled_anndata(reference, log_normalise(reference.counts))
        model = celltypist.train(labelled, LABELS, random_state=context.seed)
        results = (
            celltypist.annotate(as_anndata(log_normalise(query.counts[start : start + BLOCK_CELLS])), model=model)
            for start in range(0, query.counts.shape[0], BLOCK_CELLS)
        )
        scores = np.concatenate([result.decision_matrix[type_names(reference)] for result in results])
    # Each type has its own sigmoid. The largest is CellTypist's confidence; they do not sum to 1.
    log_probabilities = log_expit(scores)
    return Prediction(
        labels=scores.argmax(axis=1),
        probabilities=softmax(log_probabilities, axis=1),
        confidence=np.exp(log_probabilities.max(axis=1)),
    )
