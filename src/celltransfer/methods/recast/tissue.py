"""What a cell's place in the tissue says about its type."""

import numpy as np

from celltransfer.methods.neighbours import spatial_neighbours
from celltransfer.methods.preprocessing import normalise
from celltransfer.methods.recast.features import TINY, proportions

NEIGHBOURS = 10
STRAYS = 0.1  # the share of a neighbourhood that is taken to be like the tissue at large
STRENGTH = 2  # the prior's power for a type that is perfectly clustered
BALANCING_STEPS = 10


def with_spatial_prior(probabilities: np.ndarray, coordinates: np.ndarray, sections: np.ndarray) -> np.ndarray:
    """Discount a type where it is out of place, as far as it forms layers or patches in this query.

    No type is favoured where it is common: that would turn the scattered cells within a layer into the layer's type.
    """
    around = normalise(spatial_neighbours(coordinates, sections, NEIGHBOURS), target=1) @ probabilities
    overall = probabilities.mean(axis=0)
    deviations = probabilities - overall
    # Moran's I: near 0 for a scattered type, and for every type if the coordinates mean nothing.
    clustering = np.einsum("ij,ij->j", deviations, around) / (np.einsum("ij,ij->j", deviations, deviations) + TINY)
    presence = STRAYS + (1 - STRAYS) * np.minimum(around / (overall + TINY), 1)
    weighted = probabilities * presence ** (STRENGTH * np.clip(clustering, 0, 1) ** 2)
    return proportions(weighted * _balance(weighted, probabilities.sum(axis=0)))


def _balance(weighted: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """A factor per type that restores its total, so that a type that is called too seldom is not thinned further."""
    factors = np.ones_like(totals)
    for _ in range(BALANCING_STEPS):
        factors = (totals + TINY) / (1 / (weighted @ factors) @ weighted + TINY)
    return factors
