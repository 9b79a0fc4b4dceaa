"""The query's own structure: which of its cells resemble each other, over all the genes that it measured."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix, identity

from celltransfer.methods.neighbours import nearest_neighbours
from celltransfer.methods.preprocessing import (
    Projection,
    column_moments,
    group_means,
    log_normalise,
    normalise,
    principal_components,
    row_blocks,
)
from celltransfer.methods.recast.features import CACHED_ELEMENTS, TINY, Scale, typical_depth

COMPONENTS = 20
CELLS_PER_COMPONENT = 5
NEIGHBOURS = 15
CELLS_PER_NEIGHBOUR = 10  # in a small query, 15 neighbours would span several types
SMOOTHING_ROUNDS = 4
K_MEANS_STEPS = 10


@dataclass(frozen=True)
class Structure:
    """An embedding of some query cells, and their graph of nearest neighbours."""

    scale: Scale
    projection: Projection
    points: np.ndarray  # cells × components
    graph: csr_matrix  # cells × cells; rows sum to 1

    @classmethod
    def fit(cls, counts: csr_matrix, rng: np.random.Generator) -> "Structure":
        n_cells, depth, seed = counts.shape[0], typical_depth(counts), int(rng.integers(2**31))
        scale = Scale.from_variances(depth, column_moments(log_normalise(counts, target=depth))[1])
        n_components = min(COMPONENTS, max(1, n_cells // CELLS_PER_COMPONENT))
        scores, projection = principal_components(scale(counts), n_components, seed=seed)
        points = _even_out(scores)
        return cls(scale, projection, points, _neighbour_graph(points, seed))

    def embed(self, counts: csr_matrix) -> np.ndarray:
        """Where further cells lie."""
        return _even_out(self.projection.project(self.scale(counts)))

    def surroundings(self, values: np.ndarray, weight: float) -> np.ndarray:
        """The mean of each cell's neighbours' values, once each of those has given `weight` to its own neighbours."""
        around = self.graph @ values
        for _ in range(SMOOTHING_ROUNDS - 1):
            around = self.graph @ blend(values, around, weight)
        return around


def blend(own: np.ndarray, around: np.ndarray, weight: float) -> np.ndarray:
    return (1 - weight) * own + weight * around


def nearest_of(landmarks: np.ndarray, points: np.ndarray) -> np.ndarray:
    """For each point, the number of its nearest landmark."""
    # One product gives x·y - |y|²/2, which is largest for the nearest y.
    targets = np.vstack([landmarks.T, -(landmarks**2).sum(axis=1) / 2])
    points = np.column_stack([points, np.ones(len(points), points.dtype)])
    blocks = row_blocks(len(points), len(landmarks), CACHED_ELEMENTS)
    return np.concatenate([(points[rows] @ targets).argmax(axis=1) for rows in blocks])


def k_means(points: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Each point's cluster, grown from the rows `starts`. Unlike scipy's, it drops an empty cluster silently."""
    centres = points[starts]
    for _ in range(K_MEANS_STEPS):
        used, clusters = np.unique(nearest_of(centres, points), return_inverse=True)
        centres = group_means(points, clusters, len(used))
    return clusters


def _even_out(scores: np.ndarray) -> np.ndarray:
    """Halfway to unit length: shallow cells lie near the centre whatever their type, but so do true mixtures."""
    return scores / np.sqrt(np.linalg.norm(scores, axis=1, keepdims=True) + TINY)


def _neighbour_graph(points: np.ndarray, seed: int) -> csr_matrix:
    n_cells = len(points)
    if n_cells == 1:
        return identity(1, np.float32, "csr")
    found, _ = nearest_neighbours(points, min(NEIGHBOURS, max(2, n_cells // CELLS_PER_NEIGHBOUR)), seed)
    starts = np.arange(0, found.size + 1, found.shape[1])
    edges = csr_matrix((np.ones(found.size, np.float32), found.ravel(), starts), shape=(n_cells, n_cells))
    # Both directions, so that a small group's edges to each other count double.
    return normalise(edges + edges.T, target=1)
