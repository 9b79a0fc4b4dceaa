"""Fitting the network."""

from itertools import islice

import numpy as np
import torch

from celltransfer.io.cells import Reference
from celltransfer.methods.adam import Adam
from celltransfer.methods.preprocessing import sample_rows
from celltransfer.methods.spcast.batches import batches, draw_query, draw_reference, noise
from celltransfer.methods.spcast.features import Expression
from celltransfer.methods.spcast.network import Network, Objective
from celltransfer.methods.spcast.options import Options
from celltransfer.progress import progress

PROJECTION_RATE = 0.025  # divided by √genes, since every gene's update moves the bottleneck
CLASSIFIER_RATE = 2e-3  # also that of the encoder's KAN layer
DECODER_RATE = 1e-2
LEVEL_CELLS = 2000  # enough to estimate the mean non-zero value


class Optimiser:
    """Adam with one learning rate for each part of the network. The rates fall to zero over the second half."""

    def __init__(self, network: Network) -> None:
        n_genes = network.projection.shape[1]
        self.parts = [
            Adam([network.projection], PROJECTION_RATE / n_genes**0.5),
            Adam([*network.encoder.parameters(), network.classifier], CLASSIFIER_RATE),
            Adam(network.decoder.parameters(), DECODER_RATE),
        ]
        self.full_rates = [part.rate for part in self.parts]
        self.parameters = [parameter for part in self.parts for parameter in part.parameters]

    def minimise(self, loss: torch.Tensor, share_done: float) -> None:
        gradients = iter(torch.autograd.grad(loss, self.parameters))
        for part, full_rate in zip(self.parts, self.full_rates, strict=True):
            part.rate = full_rate * min(1, 2 * (1 - share_done))
            part.step(list(islice(gradients, len(part.parameters))))


def fit(reference: Reference, query: Expression, options: Options, rng: np.random.Generator, device: str) -> Network:
    """A network on the query's genes, trained on labelled reference cells and unlabelled query cells."""
    steps = options.count_steps(query.shape[0], len(reference.types))
    labelled = Expression(reference.counts, query.genes)
    draws = draw_reference(reference.labels, steps, options.batch_size, rng)
    labels = torch.as_tensor(reference.labels[draws], dtype=torch.int64, device=device)
    reference_batches = batches(labelled, draws, device)
    query_batches = batches(query, draw_query(query.shape[0], steps, options.batch_size, rng), device)

    # Noise keeps the classifier from leaning on values that the query's platform would measure differently.
    non_zero = labelled.sparse(sample_rows(labelled.shape[0], LEVEL_CELLS, rng)).data
    level = float(non_zero.sum()) / max(1, len(non_zero))
    perturbations = noise((options.batch_size, len(query.genes)), options.noise * level, rng, device)

    network = Network(len(query.genes), len(reference.types), rng).to(device)
    objective, optimiser = Objective(network, options), Optimiser(network)
    with torch.enable_grad():
        for step in progress(range(steps), "Training SpCAST"):
            noisy = next(reference_batches).add_(next(perturbations))
            optimiser.minimise(objective(noisy, labels[step], next(query_batches)), step / steps)
    return network
