"""SpCAST's encoder, classifier and decoder, and the objective that trains them (section 2.6)."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy

from celltransfer.errors import InputError
from celltransfer.io.model import Model
from celltransfer.methods.spcast.kan import KanLayer, uniform_parameter
from celltransfer.methods.spcast.mmd import Discrepancy
from celltransfer.methods.spcast.options import Options

BOTTLENECK = 30
LATENT = 20
PROJECTION_START = 0.1  # of the usual scale, so that genes which tell nothing keep next to no weight


class Network(nn.Module):
    """Genes → linear bottleneck → KAN → latent space, read by a linear classifier and a KAN decoder."""

    def __init__(self, n_genes: int, n_types: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.projection = uniform_parameter((BOTTLENECK, n_genes), PROJECTION_START * n_genes**-0.5, rng)
        self.encoder = KanLayer(BOTTLENECK, LATENT, rng)
        self.classifier = uniform_parameter((LATENT, n_types), LATENT**-0.5, rng)
        self.decoder = KanLayer(LATENT, n_genes, rng)

    def encode(self, *batches: Tensor) -> Tensor:
        """The latent vectors of the batches' cells, one batch after the other."""
        return self.encoder(torch.cat([self.projection @ batch.T for batch in batches], dim=1).T)

    def classify(self, latent: Tensor) -> Tensor:
        """Cells × types logits."""
        return latent @ self.classifier

    def to_arrays(self) -> dict[str, np.ndarray]:
        return {name: values.cpu().numpy() for name, values in self.state_dict().items()}

    @classmethod
    def from_model(cls, model: Model) -> "Network":
        network = cls(len(model.genes), len(model.types), np.random.default_rng(0))
        try:
            network.load_state_dict({name: torch.tensor(values) for name, values in model.arrays.items()})
        except RuntimeError as error:
            raise InputError("The spcast model's weights do not fit its genes and types. Train it again.") from error
        return network


class Objective:
    """Equation 10, for a batch of reference cells and a batch of as many query cells."""

    def __init__(self, network: Network, options: Options) -> None:
        self.network = network
        self.options = options
        self.discrepancy = Discrepancy()

    def __call__(self, reference: Tensor, labels: Tensor, query: Tensor) -> Tensor:
        latent = self.network.encode(reference, query)
        reference_latent, query_latent = latent.chunk(2)
        total = cross_entropy(self.network.classify(reference_latent), labels)
        if self.options.mmd_weight:
            total = total + self.options.mmd_weight * self.discrepancy(latent)
        return total + self.options.reconstruction_weight * self.network.decoder.squared_error(query_latent, query)
