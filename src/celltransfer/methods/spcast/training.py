"""Fitting the network."""

import numpy as np
import torch
from torch import Tensor
from torch.optim.adam import adam

from celltransfer.io.cells import Reference
from celltransfer.methods.preprocessing import sample_rows
from celltransfer.methods.spcast.batches import batches, draw_query, draw_reference, noise
from celltransfer.methods.spcast.features import Expression, good_cells
from celltransfer.methods.spcast.network import Network, Objective
from celltransfer.methods.spcast.options import Options
from celltransfer.progress import progress

LEARNING_RATE = 2e-3  # for the first half of the steps; it then falls linearly to zero
LEVEL_CELLS = 2000  # enough to estimate the mean non-zero value


class Adam:
    """torch's fused Adam. `torch.optim.Adam` would import the compiler, which takes as long as a whole fit."""

    def __init__(self, parameters: list[Tensor]) -> None:
        self.parameters = parameters
        self.means = [torch.zeros_like(values) for values in parameters]
        self.squares = [torch.zeros_like(values) for values in parameters]
        self.counts = [values.new_zeros(()) for values in parameters]

    def step(self, loss: Tensor, rate: float) -> None:
        gradients = [gradient.contiguous() for gradient in torch.autograd.grad(loss, self.parameters)]
        with torch.no_grad():
            adam(
                self.parameters, gradients, self.means, self.squares, [], self.counts, fused=True,
                lr=rate, beta1=0.9, beta2=0.999, eps=1e-8, weight_decay=0, amsgrad=False, maximize=False,
            )  # fmt: skip


def fit(reference: Reference, query: Expression, options: Options, rng: np.random.Generator, device: str) -> Network:
    """A network on the query's genes, trained on labelled reference cells and unlabelled query cells."""
    target = torch.device(device)
    steps = options.count_steps(query.shape[0])
    labelled = Expression(reference.counts, query.genes)
    cells = good_cells(reference)
    draws = cells[draw_reference(reference.labels[cells], steps, options.batch_size, rng)]
    labels = torch.from_numpy(reference.labels[draws].astype(np.int64)).to(target)
    reference_batches = batches(labelled, draws, target)
    query_batches = batches(query, draw_query(query.shape[0], steps, options.batch_size, rng), target)

    non_zero = labelled.sparse(cells[sample_rows(len(cells), LEVEL_CELLS, rng)]).data
    level = float(non_zero.sum()) / max(1, len(non_zero))
    perturbations = noise((options.batch_size, len(query.genes)), options.noise * level, rng, target)

    network = Network(len(query.genes), len(reference.types), rng).to(target)
    objective = Objective(network, options)
    optimiser = Adam(list(network.parameters()))
    with torch.enable_grad():
        for step in progress(range(steps), "Training SpCAST"):
            noisy = next(reference_batches).add_(next(perturbations))
            loss = objective(noisy, labels[step], next(query_batches))
            optimiser.step(loss, LEARNING_RATE * min(1, 2 * (1 - step / steps)))
    return network
