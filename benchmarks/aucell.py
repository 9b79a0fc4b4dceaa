"""Compare our AUCell with decoupler's on 1,000 cells and GO-BP: values, and CPU time on one thread.

    OMP_NUM_THREADS=1 NUMBA_NUM_THREADS=1 python benchmarks/aucell.py

The cells are the demo's ovarian cancer cells. The two break ties differently, so equal counts are first put in a random
order. Both get a sparse matrix and sets that are already matched to its genes, and decoupler is compiled beforehand.
"""

from pathlib import Path
from statistics import median
from time import process_time

import anndata
import decoupler
import numpy as np
from scipy.sparse import csr_matrix
from scipy.stats import rankdata

from celltransfer.methods.scadaptanno import Options
from celltransfer.methods.scadaptanno.aucell import aucell
from celltransfer.methods.scadaptanno.gene_sets import membership

DATA = Path(__file__).parent.parent / "resources/demo/ovarian_cancer.h5ad"
CELLS = 1000
ROUNDS = 5


def without_ties(counts: csr_matrix) -> csr_matrix:
    """Each cell's non-zero values as distinct ranks."""
    rng = np.random.default_rng(0)
    ranked = counts.copy()
    for values in np.split(ranked.data, ranked.indptr[1:-1]):
        values[:] = rankdata(values + rng.random(len(values)) / 2, method="ordinal")
    return ranked


def main() -> None:
    data = anndata.read_h5ad(DATA)[:CELLS]
    counts = without_ties(csr_matrix(data.X, dtype=np.float32))
    members = membership(data.var_names.to_numpy(), Options(), seed=0)
    sets = members.indices, members.indptr[:-1], np.diff(members.indptr)

    decoupler.mt.aucell.func(counts[:1], *sets)
    start = process_time()
    theirs, _ = decoupler.mt.aucell.func(counts, *sets)
    their_seconds = process_time() - start
    seconds = []
    for _ in range(ROUNDS):
        start = process_time()
        ours = aucell(counts, members)
        seconds.append(process_time() - start)

    print(f"{CELLS} cells, {counts.shape[1]} genes, {members.shape[0]} sets")
    print(f"largest difference: {np.abs(ours - theirs).max():.1e}")
    print(f"decoupler {decoupler.__version__}: {their_seconds:.2f} s; celltransfer: {median(seconds):.3f} s")
    print(f"{their_seconds / median(seconds):.0f} times as fast")


if __name__ == "__main__":
    main()
