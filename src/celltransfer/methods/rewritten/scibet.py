"""sciBet (Li et al. 2020): a multinomial model of each type, on the genes whose entropy differs most between types."""

import numpy as np
from scipy.special import softmax

from celltransfer.io.cells import Query, Reference
from celltransfer.methods.contract import Context, NoOptions, Prediction
from celltransfer.methods.preprocessing import group_means, normalise
from celltransfer.methods.rewritten.matrices import largest, logged_genes

SCALE = 1e6
GENES = 1000


def run(reference: Reference, query: Query, options: NoOptions, context: Context) -> Prediction:
    genes = select_genes(reference)
    means = group_means(logged_genes(reference, genes, SCALE), reference.labels, len(reference.types))
    smoothed_sums = means * np.bincount(reference.labels)[:, None] / np.log(2) + 1
    log_shares = np.log(smoothed_sums / smoothed_sums.sum(axis=1, keepdims=True))
    log_likelihoods = logged_genes(query, genes, SCALE) @ log_shares.T / np.log(2)
    return Prediction.from_probabilities(softmax(log_likelihoods, axis=1))


def select_genes(reference: Reference) -> np.ndarray:
    """The E-test: how far a gene's entropy over the pooled types exceeds its mean entropy within them."""
    scaled = normalise(reference.counts, reference.totals, SCALE)
    means = group_means(scaled, reference.labels, len(reference.types)).astype(np.float64)
    return np.sort(largest(np.log1p(means.mean(axis=0)) - np.log1p(means).mean(axis=0), GENES))
