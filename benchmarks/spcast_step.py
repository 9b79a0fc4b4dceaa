"""Time one SpCAST training step beside the plain implementation: batch 256 + 256, one thread, CPU time.

    python benchmarks/spcast_step.py

Our figure is a whole `fit` divided by its steps, so it includes normalisation, sampling, noise and the optimiser.
The plain figures are the forward and backward pass alone: with a decoder that rebuilds both halves of the batch, as the
authors' code does, and the query's half only, as the paper and we do. The cells are the demo's ovarian cancer cells.
"""

from collections import defaultdict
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
STEPS = 300
OPTIONS = Options(steps=STEPS)
ROUNDS = 3
PLAIN_STEPS = 2


def compare(reference: Reference, n_genes: int) -> dict[str, float]:
    """Each implementation's median seconds per step, over rounds that alternate between the two."""
    rng = np.random.default_rng(0)
    expression = Expression(reference.counts, select_genes([reference.counts], n_genes, rng))
    first, second = rng.integers(len(reference.labels), size=(2, OPTIONS.batch_size))
    batch = [torch.from_numpy(x) for x in (expression.dense(first), reference.labels[first], expression.dense(second))]
    seconds = defaultdict(list)
    for _ in range(ROUNDS):
        start = process_time()
        network = fit(reference, expression, OPTIONS, rng, "cpu")
        seconds["ours"].append((process_time() - start) / STEPS)
        for name, rebuild_both in [("plain, both halves", True), ("plain, query half", False)] * PLAIN_STEPS:
            network.zero_grad()
            start = process_time()
            spcast_plain.loss(network, *batch, rebuild_both=rebuild_both).backward()
            seconds[name].append(process_time() - start)
    return {name: median(values) for name, values in seconds.items()}


def main() -> None:
    torch.set_num_threads(1)
    data = anndata.read_h5ad(DATA)
    counts = csr_matrix(data.X, dtype=np.float32)
    labels, types = pd.factorize(data.obs["cell_type"])
    reference = Reference(
        counts=counts, genes=data.var_names.to_numpy(), totals=row_sums(counts), labels=labels, types=tuple(types)
    )
    print("genes\timplementation\tms\tratio to ours")
    for n_genes in (300, 2000):
        times = compare(reference, n_genes)
        for name, seconds in times.items():
            print(f"{n_genes}\t{name}\t{seconds * 1e3:.1f}\t{seconds / times['ours']:.1f}")


if __name__ == "__main__":
    main()
