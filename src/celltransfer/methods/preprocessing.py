"""Transformations of expression values that several methods share."""

from collections.abc import Iterator

import numpy as np
from scipy.sparse import csr_matrix


def normalise(counts: csr_matrix, totals: np.ndarray | None = None, target: float = 1e4) -> csr_matrix:
    """Scale each cell so that `totals` (by default its own sum) becomes `target`. Shares the input's index arrays."""
    if totals is None:
        totals = np.asarray(counts.sum(axis=1)).ravel()
    factors = (target / np.maximum(totals, 1e-12)).astype(counts.dtype)
    values = np.repeat(factors, np.diff(counts.indptr))
    values *= counts.data
    return csr_matrix((values, counts.indices, counts.indptr), shape=counts.shape)


def log_normalise(counts: csr_matrix, totals: np.ndarray | None = None, target: float = 1e4) -> csr_matrix:
    """ln(1 + normalised values)."""
    scaled = normalise(counts, totals, target)
    np.log1p(scaled.data, out=scaled.data)
    return scaled


def row_blocks(n_rows: int, n_columns: int, elements: int = 2**22) -> Iterator[slice]:
    """Consecutive rows, few enough that a dense block of them stays small."""
    size = max(1, elements // max(1, n_columns))
    return (slice(start, min(start + size, n_rows)) for start in range(0, n_rows, size))


def group_means(matrix: csr_matrix | np.ndarray, groups: np.ndarray, n_groups: int) -> np.ndarray:
    """Groups × columns means; zeros for an empty group."""
    sizes = np.bincount(groups, minlength=n_groups)
    weights = (1 / sizes[groups]).astype(matrix.dtype)
    means = csr_matrix((weights, (groups, np.arange(len(groups)))), shape=(n_groups, len(groups))) @ matrix
    return means if isinstance(means, np.ndarray) else means.toarray()


def column_moments(matrix: csr_matrix) -> tuple[np.ndarray, np.ndarray]:
    """Each column's mean and population variance."""
    n_rows, n_columns = matrix.shape
    sums, squares = np.zeros((2, n_columns))
    for block in row_blocks(matrix.nnz, 1):
        values, columns = matrix.data[block].astype(np.float64), matrix.indices[block]
        sums += np.bincount(columns, values, n_columns)
        squares += np.bincount(columns, values * values, n_columns)
    means = sums / n_rows
    return means, np.maximum(squares / n_rows - means**2, 0)


def variable_genes(logged: csr_matrix, count: int) -> np.ndarray:
    """Sorted indices of the `count` genes with the highest dispersion for their mean (scanpy's default flavour)."""
    if logged.shape[1] <= count:
        return np.arange(logged.shape[1])
    import scanpy

    table = scanpy.pp.highly_variable_genes(scanpy.AnnData(logged), n_top_genes=count, inplace=False)
    return np.flatnonzero(table["highly_variable"])
