"""Finding groups of query cells that no reference type explains.

A cell alone has too few molecules to tell, so the evidence is pooled in small clusters. A cluster is novel if it has
the wrong markers (its own are unexplained, and it lacks those of every type), or if it expresses many genes far above
every reference cell state. The second finds a tumour that shares its markers with a normal epithelium.
"""

import numpy as np
from scipy.sparse import csr_matrix

from celltransfer.methods.preprocessing import group_means, normalise, principal_components, row_sums, sample_rows
from celltransfer.methods.recast.features import proportions
from celltransfer.methods.recast.mixture import mixture_shares
from celltransfer.methods.recast.structure import Structure, blend, k_means

CELLS_PER_CLUSTER = 25
CLUSTERS = (12, 100)
CELLS_PER_STATE = 50
STATES_PER_TYPE = 6
SMALLEST_STATE = 15
STATE_COMPONENTS = 8
PSEUDO_SHARE = 0.5  # of the average gene's share; keeps rare genes from counting
MIXTURE_STEPS = 13
TYPICAL_POWER = 8
FULL_TYPE_CELLS = 30
NEIGHBOUR_WEIGHT = 0.7
# Differences in log expression below these count for nothing.
MARKER_MARGIN = 0.4
ABSENCE_MARGIN = 0.5
FOREIGN_MARGIN = 1.0
# A cluster needs markers of about this total strength, in log units, before their being unexplained counts in full.
MARKER_EVIDENCE = (5, 0.005)  # the second figure is per gene
SMALL_PANEL = 300  # genes; on a smaller panel, one or two foreign genes would make a cluster novel
# Each kind of evidence is divided by its limit, so that a cell is novel from a score of 1.
WRONG_MARKERS_LIMIT = 0.88
FOREIGN_LIMIT = 0.016


def novelty_scores(
    reference: csr_matrix,
    labels: np.ndarray,
    query: csr_matrix,
    votes: np.ndarray,
    structure: Structure,
    rng: np.random.Generator,
) -> np.ndarray:
    """A score per query cell, from 0 up; 1 and above is novel. `votes` are the classifier's probabilities."""
    n_cells, n_genes = query.shape
    clusters = k_means(structure.points, sample_rows(n_cells, np.clip(n_cells // CELLS_PER_CLUSTER, *CLUSTERS), rng))
    sizes = np.bincount(clusters)
    votes = group_means(votes, clusters, len(sizes))
    observed = group_means(normalise(query, target=1), clusters, len(sizes))
    shares = normalise(reference, target=1)
    types = group_means(shares, labels, votes.shape[1])
    states = np.vstack([types, *(_states(shares[labels == label], rng) for label in range(len(types)))])

    # Two standard errors either way: the square root of a count has one of 1/2.
    pseudo, error = PSEUDO_SHARE / n_genes, 1 / np.sqrt(np.bincount(clusters, row_sums(query)) + 1)[:, None]
    at_least = np.log(np.maximum(np.sqrt(observed) - error, 0) ** 2 + pseudo)
    at_most = np.log((np.sqrt(observed) + error) ** 2 + pseudo)
    observed, types, states = observed + pseudo, types + pseudo, states + pseudo

    # The reference has a vote too, so that a query of one type cannot pass its own genes off as the platform's.
    weights = _typical_weights(votes, sizes)
    reference_background = np.median(np.log(types), axis=0)
    background = _weighted_median(np.vstack([np.log(observed), reference_background]), weights)
    ratios = np.log(observed / _best_mixture(observed, types))
    efficiency = np.exp(_weighted_median(np.vstack([ratios, np.zeros(n_genes)]), weights))
    recast = proportions(states * efficiency) * (1 + PSEUDO_SHARE)

    markers = _above(at_least, background, MARKER_MARGIN)
    unexplained = np.minimum(_above(at_least, np.log(_best_mixture(observed, recast)), MARKER_MARGIN), markers)
    unexplained = unexplained.sum(axis=1) / (markers.sum(axis=1) + MARKER_EVIDENCE[0] + MARKER_EVIDENCE[1] * n_genes)
    state_markers = _above(np.log(states), reference_background, ABSENCE_MARGIN)
    absent = np.min([_absent(*state, at_most) for state in zip(np.log(recast), state_markers, strict=True)], axis=0)
    ceiling = np.maximum(np.log(types.max(axis=0)), background)
    foreign = _above(at_least, ceiling, FOREIGN_MARGIN).sum(axis=1) / max(n_genes, SMALL_PANEL)

    scores = np.maximum((unexplained + absent) / WRONG_MARKERS_LIMIT, foreign / FOREIGN_LIMIT)[clusters]
    return blend(scores, structure.graph @ scores, NEIGHBOUR_WEIGHT).astype(np.float32)


def _states(shares: csr_matrix, rng: np.random.Generator) -> np.ndarray:
    """The mean profiles of the subclusters of one reference type; none if it is small."""
    count = min(STATES_PER_TYPE, shares.shape[0] // CELLS_PER_STATE)
    if count < 2:
        return np.empty((0, shares.shape[1]), np.float32)
    clusters = k_means(
        principal_components(shares.sqrt(), STATE_COMPONENTS)[0], sample_rows(shares.shape[0], count, rng)
    )
    sizes = np.bincount(clusters)
    return group_means(shares, clusters, len(sizes))[sizes >= SMALLEST_STATE]


def _typical_weights(votes: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """A weight per cluster, such that each type counts about once, by its surest clusters; last, the reference's."""
    labels, sureness = votes.argmax(axis=1), votes.max(axis=1)
    weights = np.zeros(len(sizes))
    for label in np.unique(labels):
        members = labels == label
        best = sureness[members].max()
        within = proportions(sizes[members] * (sureness[members] / best) ** TYPICAL_POWER)
        weights[members] = within * best**2 * min(1, sizes[members].sum() / FULL_TYPE_CELLS)
    return np.append(weights, np.bincount(labels, weights).max())


def _weighted_median(rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    order = np.argsort(rows, axis=0, kind="stable")
    middle = (np.cumsum(weights[order], axis=0) < weights.sum() / 2).sum(axis=0)
    columns = np.arange(rows.shape[1])
    return rows[order[middle, columns], columns]


def _best_mixture(observed: np.ndarray, profiles: np.ndarray) -> np.ndarray:
    return mixture_shares(observed, profiles, MIXTURE_STEPS) @ profiles


def _above(high: np.ndarray, low: np.ndarray, margin: float) -> np.ndarray:
    return np.maximum(high - low - margin, 0)


def _absent(expected: np.ndarray, markers: np.ndarray, at_most: np.ndarray) -> np.ndarray:
    """For each cluster, the share of one state's markers that it lacks."""
    genes = np.flatnonzero(markers)
    lacking = np.minimum(_above(expected[genes], at_most[:, genes], ABSENCE_MARGIN), markers[genes])
    return lacking.sum(axis=1) / (markers.sum() + 1)
