"""Which genes recast looks at, and on what scale."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

from celltransfer.methods.preprocessing import (
    column_moments,
    detections,
    group_means,
    log_normalise,
    median_total,
    normalise,
)

TINY = np.float32(1e-12)
CACHED_ELEMENTS = 2**17  # a block of this size stays in the processor's cache
VARIANCE_FLOOR = 0.1  # as a share of the genes' mean variance
POOLED_CELLS = 10  # how many cells' worth of the pooled variance a type's own variance is mixed with
LOG_NOISE = 0.02  # a variance below which a difference in log expression is not believed
MEAN_BINS = 40


@dataclass(frozen=True)
class Scale:
    """Log-normalised values, weighted per gene, with each cell at unit length."""

    depth: float
    gene_weights: np.ndarray

    @classmethod
    def from_variances(cls, depth: float, variances: np.ndarray) -> "Scale":
        """Halfway to unit variance, which would blow up the noise of rare genes."""
        return cls(depth, (floored(variances) ** -0.25).astype(np.float32))

    def __call__(self, counts: csr_matrix) -> np.ndarray:
        scaled = normalise(counts, target=self.depth)
        scaled.data = np.log(1 + scaled.data)  # numpy vectorises log, but not log1p, on most processors
        values = scaled.toarray()
        values *= self.gene_weights
        values /= np.sqrt(np.einsum("ij,ij->i", values, values))[:, None] + TINY
        return values


def floored(variances: np.ndarray) -> np.ndarray:
    """Variances that are safe to divide by."""
    return variances + VARIANCE_FLOOR * variances.mean() + TINY


def proportions(values: np.ndarray) -> np.ndarray:
    """Rows that sum to 1; empty rows stay empty."""
    return values / (values.sum(axis=-1, keepdims=True) + TINY)


def typical_depth(counts: csr_matrix) -> float:
    return max(median_total(counts), 1.0)


def marker_genes(reference: csr_matrix, labels: np.ndarray, query: csr_matrix, count: int) -> np.ndarray:
    """Up to `count` genes, taken in turn from the best that set each type above each other type."""
    n_genes, sizes = reference.shape[1], np.bincount(labels)[:, None]
    if n_genes <= count:
        return np.arange(n_genes)
    # A gene is of no use if it takes far more molecules to see than a query cell has.
    logged = log_normalise(reference, target=min(typical_depth(reference), 2 * typical_depth(query)))
    means = group_means(logged, labels, len(sizes))
    variances = np.maximum(group_means(logged.power(2), labels, len(sizes)) - means**2, 0)
    variances = (sizes * variances + POOLED_CELLS * variances.mean(axis=0)) / (sizes + POOLED_CELLS)
    seen = detections(query) > 0

    listed = min(count, 4 * count // len(sizes) + 1)
    best_rank = np.full(n_genes, listed)
    for one in range(len(sizes)):
        effects = seen * (means[one] - means) / np.sqrt(variances[one] + variances + LOG_NOISE)
        for effect in np.delete(effects, one, axis=0):
            top = np.argpartition(-effect, listed - 1)[:listed]
            top = top[np.argsort(-effect[top], kind="stable")]
            best_rank[top] = np.minimum(best_rank[top], np.arange(listed))
    return np.sort(np.argsort(best_rank, kind="stable")[:count])


def dispersed_genes(counts: csr_matrix, count: int) -> np.ndarray:
    """Up to `count` genes whose log expression varies most among genes of the same mean."""
    if counts.shape[1] <= count:
        return np.arange(counts.shape[1])
    means, variances = column_moments(log_normalise(counts, target=typical_depth(counts)))
    by_mean = np.argsort(means, kind="stable")[np.count_nonzero(means == 0) :]
    excess = np.zeros(len(means))
    for peers in np.array_split(by_mean, min(MEAN_BINS, len(by_mean))):
        dispersion = variances[peers] / means[peers]
        excess[peers] = dispersion / (np.median(dispersion) + TINY)
    return np.sort(np.argsort(-excess, kind="stable")[:count])
