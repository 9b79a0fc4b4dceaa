"""Each cell as a mixture of the types' profiles, as learnt from the query. Spill then costs a cell only its share."""

import numpy as np
from scipy.sparse import csr_matrix

from celltransfer.methods.preprocessing import normalise, row_blocks
from celltransfer.methods.recast.features import CACHED_ELEMENTS, TINY, proportions

RANK_POWER = 3
BACKING_CELLS = 2  # how many cells' worth of a type's runners-up back its own cells
STEPS = 6


def learn_profiles(counts: csr_matrix, probabilities: np.ndarray) -> np.ndarray:
    """Types × genes shares, mostly from the surest cells of each type."""
    weights = seed_weights(probabilities) + BACKING_CELLS * proportions(probabilities.T**2)
    return proportions(weights @ normalise(counts, target=1))


def seed_weights(probabilities: np.ndarray) -> np.ndarray:
    """Types × cells: 1 for the surest cell of a type, falling to 0 for its least sure, and 0 for other types' cells."""
    labels = probabilities.argmax(axis=1)
    doubt = np.sort(probabilities, axis=1)[:, :-1].sum(axis=1)  # 1 - the maximum would round to 0
    weights = np.zeros(probabilities.T.shape, np.float32)
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        ranked = members[np.argsort(doubt[members], kind="stable")]
        weights[label, ranked] = np.linspace(1, 0, len(ranked), endpoint=False) ** RANK_POWER
    return weights


def mixture_shares(counts: np.ndarray, profiles: np.ndarray, steps: int = STEPS) -> np.ndarray:
    """Cells × profiles: the share of a cell's molecules that each profile explains, by expectation maximisation."""
    shares = np.full((counts.shape[0], len(profiles)), 1 / len(profiles), np.float32)
    profiles = profiles.astype(np.float32) + TINY
    for rows in row_blocks(len(counts), counts.shape[1], CACHED_ELEMENTS):
        observed, block = counts[rows], shares[rows]
        for _ in range(steps):
            expected = block @ profiles
            change = np.divide(observed, expected, out=expected) @ profiles.T
            # One and a half steps at once converge faster; two would oscillate. The shares' scale does not matter.
            block *= change * np.sqrt(change)
            block += TINY
    return proportions(shares)


def restraint(probabilities: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """A factor per type, below 1 if its profile wins more cells than the classifier gave it.

    The profile of a type that the query lacks is learnt from another type's cells, and would take half of them.
    """
    given, won = (np.bincount(part.argmax(axis=1), minlength=part.shape[1]) + 1 for part in (probabilities, shares))
    return np.sqrt(np.minimum(given / won, 1), dtype=np.float32)
