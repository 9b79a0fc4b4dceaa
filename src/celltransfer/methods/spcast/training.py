"""Fitting the network."""

from collections.abc import Iterable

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

PROJECTION_RATE = 0.025  # divided by √genes, since every gene's update moves the bottleneck
CLASSIFIER_RATE = 2e-3  # and the encoder's KAN layer
DECODER_RATE = 1e-2
LEVEL_CELLS = 2000  # enough to estimate the mean non-zero value


class Adam:
    """torch's fused Adam. `torch.optim.Adam` would import the compiler, which takes as long as a whole fit."""

    def __init__(self, parameters: Iterable[Tensor], rate: float) -> None:
        self.parameters = list(parameters)
        self.rate = rate
        self.means = [torch.zeros_like(values) for values in self.parameters]
        self.squares = [torch.zeros_like(values) for values in self.parameters]
        self.counts = [values.new_zeros(()) for values in self.parameters]

    @torch.no_grad()
    def step(self, share: float) -> None:
        """Use up the gradients, at this share of the learning rate."""
        gradients = [values.grad for values in self.parameters if values.grad is not None]
        adam(
            self.parameters, gradients, self.means, self.squares, [], self.counts, fused=True,
            lr=share * self.rate, beta1=0.9, beta2=0.999, eps=1e-8, weight_decay=0, amsgrad=False, maximize=False,
        )  # fmt: skip
        for values in self.parameters:
            values.grad = None


def fit(reference: Reference, query: Expression, options: Options, rng: np.random.Generator, device: str) -> Network:
    """A network on the query's genes, trained on labelled reference cells and unlabelled query cells."""
    target = torch.device(device)
    steps = options.count_steps(query.shape[0], len(reference.types))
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
    optimisers = [
        Adam([network.projection], PROJECTION_RATE / len(query.genes) ** 0.5),
        Adam([*network.encoder.parameters(), network.classifier], CLASSIFIER_RATE),
        Adam(network.decoder.parameters(), DECODER_RATE),
    ]
    with torch.enable_grad():
        for step in progress(range(steps), "Training SpCAST"):
            noisy = next(reference_batches).add_(next(perturbations))
            objective(noisy, labels[step], next(query_batches)).backward()
            for optimiser in optimisers:
                optimiser.step(min(1, 2 * (1 - step / steps)))  # the rates fall to zero over the second half
    return network
