"""How far the query's platform is from the reference's, and the reference as that platform might have measured it."""

import numpy as np
from scipy.sparse import csr_matrix

from celltransfer.methods.preprocessing import column_moments, group_means, normalise
from celltransfer.methods.recast.features import TINY, proportions

PSEUDO_SHARE = 0.1  # of the average gene's share; keeps the ratios of rare genes finite
MIXTURE_STEPS = 100
LARGEST_GAP = 1.2
CORRECTION = 0.6  # the share of a log efficiency that is corrected for, at a gap of 1
TYPE_MEAN_SHARE = 0.5  # fills the zeros of a reference cell, which are mostly sampling noise
SPILL_SHAPE = (1.5, 5)  # of the Beta distribution of a cell's foreign molecules, at a gap of 1


def log_efficiencies(reference: csr_matrix, labels: np.ndarray, query: csr_matrix) -> np.ndarray:
    """For each gene, log(the query / the mixture of reference types that fits it best).

    It needs no query labels, and ignores differences in composition.
    """
    pseudo = PSEUDO_SHARE / query.shape[1]
    profiles = group_means(normalise(reference, target=1), labels, labels.max() + 1) + pseudo
    observed = column_moments(normalise(query, target=1))[0] + pseudo
    weights = np.full(len(profiles), 1 / len(profiles))
    for _ in range(MIXTURE_STEPS):
        # Fits square roots, so that a few highly expressed genes do not decide.
        expected = weights @ profiles
        weights = proportions(weights * (profiles @ (np.sqrt(observed) / expected)) / (profiles @ expected**-0.5))
    ratios = np.log(observed / (weights @ profiles))
    return ratios - ratios.mean()


def platform_gap(efficiencies: np.ndarray) -> float:
    """Up to about 0.2 within one experiment, 0.5 between patients, and 0.7 to 1.1 from scRNA-seq to imaging."""
    return min(float(efficiencies.std()), LARGEST_GAP)


def with_efficiencies(reference: csr_matrix, efficiencies: np.ndarray) -> csr_matrix:
    """The reference, moved part of the way to the query's platform. Across a small gap, the differences are biology."""
    factors = np.exp(CORRECTION * min(platform_gap(efficiencies), 1) ** 2 * efficiencies, dtype=np.float32)
    return reference.multiply(factors).tocsr()


def recast_cells(
    reference: np.ndarray, labels: np.ndarray, query: np.ndarray, gap: float, count: int, rng: np.random.Generator
) -> tuple[csr_matrix, np.ndarray]:
    """Counts and labels of about `count` simulated cells, the same number of each type.

    Each is a reference cell with other efficiencies per gene, molecules spilled in from the query, and a query
    cell's depth. The larger the gap, the more it is distorted.
    """
    n_types, shares = labels.max() + 1, proportions(reference)
    per_type = -(-count // n_types)
    drawn = np.concatenate([np.resize(rng.permutation(np.flatnonzero(labels == k)), per_type) for k in range(n_types)])
    type_means = group_means(shares, labels, n_types)
    rates = (1 - TYPE_MEAN_SHARE) * shares[drawn] + TYPE_MEAN_SHARE * type_means[labels[drawn]]
    rates = proportions(rates * np.exp(gap * rng.standard_normal(rates.shape, np.float32)))

    donors = proportions(query[rng.integers(len(query), size=len(drawn))])
    spill = rng.beta(SPILL_SHAPE[0], SPILL_SHAPE[1] / (gap + TINY), (len(drawn), 1)).astype(np.float32)
    rates = (1 - spill) * rates + spill * (donors + donors.mean(axis=0)) / 2
    depths = rng.choice(query.sum(axis=1), (len(drawn), 1))
    return csr_matrix(rng.poisson(rates * depths).astype(np.float32)), labels[drawn]
