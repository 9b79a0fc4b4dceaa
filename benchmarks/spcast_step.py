"""Time one SpCAST training step beside the plain implementation: batch 256 + 256, one thread, CPU time.

    python benchmarks/spcast_step.py

Our figure is a whole `fit` divided by its steps, so it includes normalisation, sampling, noise and the optimiser.
The plain figure is the forward and backward pass alone. The cells are those of the demo's ovarian cancer data.
"""

from pathlib import Path
from statistics import median
from time import process_time

import anndata
import numpy as np
import pandas as pd
import spcast_plain
import torch
from scipy.sparse import csr_matrix

from celltransfer.io.cells import Reference
from celltransfer.methods.preprocessing import row_sums
from celltransfer.methods.spcast import Options
from celltransfer.methods.spcast.features import Expression, select_genes
from celltransfer.methods.spcast.training import fit

DATA = Path(__file__).parent.parent / "resources/demo/ovarian_cancer.h5ad"
OPTIONS = Options(steps=150)
ROUNDS = 3
PLAIN_STEPS = 3


def compare(reference: Reference, n_genes: int) -> tuple[float, float]:
    """Median seconds per step, ours and plain, over rounds that alternate between the two."""
    rng = np.random.default_rng(0)
    expression = Expression(reference.counts, select_genes([reference.counts], n_genes, rng))
    first, second = rng.integers(len(reference.labels), size=(2, OPTIONS.batch_size))
    batch = [torch.from_numpy(x) for x in (expression.dense(first), reference.labels[first], expression.dense(second))]
    ours, plain = [], []
    for _ in range(ROUNDS):
        start = process_time()
        network = fit(reference, expression, OPTIONS, rng, "cpu")
        ours.append((process_time() - start) / OPTIONS.count_steps(len(reference.labels)))
        for _ in range(PLAIN_STEPS):
            network.zero_grad()
            start = process_time()
            spcast_plain.loss(network, *batch).backward()
            plain.append(process_time() - start)
    return median(ours), median(plain)


def main() -> None:
    torch.set_num_threads(1)
    data = anndata.read_h5ad(DATA)
    counts = csr_matrix(data.X, dtype=np.float32)
    labels, types = pd.factorize(data.obs["cell_type"])
    reference = Reference(
        counts=counts, genes=data.var_names.to_numpy(), totals=row_sums(counts), labels=labels, types=tuple(types)
    )
    print("genes\tours_ms\tplain_ms\tratio")
    for n_genes in (300, 2000):
        ours, plain = compare(reference, n_genes)
        print(f"{n_genes}\t{ours * 1e3:.1f}\t{plain * 1e3:.0f}\t{plain / ours:.0f}")


if __name__ == "__main__":
    main()
