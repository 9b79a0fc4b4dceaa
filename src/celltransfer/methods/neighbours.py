"""Nearest-neighbour search, in expression space and in tissue."""

import numpy as np
from scipy.sparse import csr_matrix


def nearest_neighbours(points: np.ndarray, count: int, seed: int = 0) -> tuple[np.ndarray, np.ndarray]:
    """Indices and Euclidean distances of each point's nearest other points, nearest first; at most n - 1 of them."""
    from sklearn.neighbors import NearestNeighbors

    count = min(count, len(points) - 1)
    if count < 1:
        return np.empty((len(points), 0), np.intp), np.empty((len(points), 0), np.float32)
    distances, indices = NearestNeighbors(n_neighbors=count, algorithm="brute").fit(points).kneighbors()
    return indices, distances


def spatial_neighbours(coordinates: np.ndarray, sections: np.ndarray, count: int) -> csr_matrix:
    """A cells × cells matrix with a 1 for each of a cell's nearest other cells in its own section."""
    from scipy.spatial import KDTree

    rows, columns = [np.empty(0, np.int32)], [np.empty(0, np.int32)]
    for section in np.unique(sections):
        members = np.flatnonzero(sections == section).astype(np.int32)
        available = min(count, len(members) - 1)
        if available < 1:
            continue
        found = members[KDTree(coordinates[members]).query(coordinates[members], available + 1)[1]]
        # Among cells at the same spot, a cell need not be its own first hit.
        is_self = found == members[:, None]
        is_self[~is_self.any(axis=1), -1] = True
        rows.append(np.repeat(members, available))
        columns.append(found[~is_self])
    edges = np.concatenate(rows), np.concatenate(columns)
    return csr_matrix((np.ones(len(edges[0]), np.float32), edges), shape=(len(sections),) * 2)
