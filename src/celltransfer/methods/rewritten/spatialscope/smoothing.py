"""The spatial prior: a cell pays for each neighbour of another type."""

import numpy as np
from scipy.sparse import csr_matrix
from scipy.spatial import KDTree

MEAN_NEIGHBOURS = 10
MAX_NEIGHBOURS = 50  # bounds the search; the original lists all pairs of cells
PRIOR_WEIGHT = 10


def radius_neighbours(coordinates: np.ndarray, sections: np.ndarray) -> csr_matrix:
    """Cells × cells: those within the Manhattan radius that gives a section's cells MEAN_NEIGHBOURS on average."""
    rows, columns = [np.empty(0, np.intp)], [np.empty(0, np.intp)]
    for section in np.unique(sections):
        members = np.flatnonzero(sections == section)
        points = coordinates[members]
        distances, found = KDTree(points).query(points, MAX_NEIGHBOURS + 1, p=1)
        is_other = (distances > 0) & np.isfinite(distances)
        if not is_other.any():
            continue
        rank = min(MEAN_NEIGHBOURS * (len(members) - 1), is_other.sum()) - 1
        is_near = is_other & (distances <= np.partition(distances[is_other], rank)[rank])
        rows.append(np.repeat(members, is_near.sum(axis=1)))
        columns.append(members[found[is_near]])
    edges = np.concatenate(rows), np.concatenate(columns)
    return csr_matrix((np.ones(len(edges[0]), bool), edges), shape=(len(sections),) * 2)


def sweep(labels: np.ndarray, costs: np.ndarray, neighbours: csr_matrix, order: np.ndarray) -> None:
    """Give each cell in turn its cheapest type, given its neighbours' current ones. Changes `labels`."""
    for cell in order:
        around = labels[neighbours.indices[neighbours.indptr[cell] : neighbours.indptr[cell + 1]]]
        agreeing = np.bincount(around, minlength=costs.shape[1])
        labels[cell] = (costs[cell] - PRIOR_WEIGHT / max(1, len(around)) * agreeing).argmin()
