"""Quality control, gene selection and normalisation (section 2.2)."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix, vstack

from celltransfer.io.cells import Reference
from celltransfer.methods.preprocessing import detections, log_normalise, row_sums, sample_rows, variable_genes

MIN_COUNTS = 300
MIN_GENES = 600
TRANSCRIPTOME_GENES = 20_000  # the two limits above suit a matrix this wide
MIN_CELLS = 3
SMALL_DATASET = 100  # in fewer cells, a gene's absence says little
SELECTION_CELLS = 10_000  # from each side


def quality_control(reference: Reference) -> Reference:
    """The reference without its cells of too few counts or genes.

    The limits shrink with the number of genes at hand. A type that would lose most of its cells is shallow by nature
    or by platform, and keeps them all.
    """
    share = min(1, len(reference.genes) / TRANSCRIPTOME_GENES)
    passed = (reference.totals >= share * MIN_COUNTS) & (np.diff(reference.counts.indptr) >= share * MIN_GENES)
    shallow_type = 2 * np.bincount(reference.labels, passed) < np.bincount(reference.labels)
    kept = passed | shallow_type[reference.labels]
    return reference if kept.all() else reference.take(kept)


def select_genes(sides: list[csr_matrix], count: int, rng: np.random.Generator) -> np.ndarray:
    """Column numbers of the most variable genes of the joined sides, among those that each side detects."""
    detected = np.ones(sides[0].shape[1], bool)
    for counts in sides:
        if counts.shape[0] >= SMALL_DATASET:
            detected &= detections(counts) >= MIN_CELLS
    candidates = np.flatnonzero(detected) if detected.any() else np.arange(len(detected))
    if len(candidates) <= count:
        return candidates
    joined = vstack([counts[sample_rows(counts.shape[0], SELECTION_CELLS, rng)] for counts in sides], format="csr")
    return candidates[variable_genes(log_normalise(joined)[:, candidates], count)]


@dataclass(frozen=True)
class Expression:
    """The network's input. Cells are normalised when they are read, so a large matrix is never copied whole."""

    counts: csr_matrix
    genes: np.ndarray  # the network's columns of `counts`

    @property
    def shape(self) -> tuple[int, int]:
        return self.counts.shape[0], len(self.genes)

    def sparse(self, cells: np.ndarray | slice) -> csr_matrix:
        """These cells' values, scaled to 10,000 over all columns of `counts` and logged."""
        counts = self.counts[cells]
        selected = counts if len(self.genes) == counts.shape[1] else counts[:, self.genes]
        return log_normalise(selected, row_sums(counts))

    def dense(self, cells: np.ndarray | slice) -> np.ndarray:
        return self.sparse(cells).toarray()
