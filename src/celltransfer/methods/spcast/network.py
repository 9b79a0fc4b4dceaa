"""SpCAST's encoder, classifier and decoder, and the objective that trains them (section 2.6)."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, mse_loss

from celltransfer.errors import InputError
from celltransfer.io.model import Model
from celltransfer.methods.spcast.kan import KanLayer, uniform_parameter
from celltransfer.methods.spcast.mmd import discrepancy
from celltransfer.methods.spcast.options import Options

BOTTLENECK = 30
LATENT = 20
PROJECTION_START = 0.1  # of the usual scale, so that genes which tell nothing keep next to no weight


class Network(nn.Module):
    """Genes → linear bottleneck → KAN → latent space, read by a linear classifier and a KAN decoder."""

    def __init__(self, n_genes: int, n_types: int, rng: np.random.Generator) -> None:
        super().__init__()
        self.projection = uniform_parameter((n_genes, BOTTLENECK), PROJECTION_START * n_genes**-0.5, rng)
        self.encoder = KanLayer(BOTTLENECK, LATENT, rng)
        self.classifier = uniform_parameter((LATENT, n_types), LATENT**-0.5, rng)
        self.decoder = KanLayer(LATENT, n_genes, rng)

    def encode(self, *batches: Tensor) -> Tensor:
        """The latent vectors of the batches' cells, one batch after the other."""
        return self.encoder(torch.cat([batch @ self.projection for batch in batches]))

    def classify(self, latent: Tensor) -> Tensor:
        """Cells × types logits."""
        return latent @ self.classifier

    def loss(self, reference: Tensor, labels: Tensor, query: Tensor, options: Options) -> Tensor:
        """Equation 10."""
        latent = self.encode(reference, query)
        n_reference = len(reference)
        total = cross_entropy(self.classify(latent[:n_reference]), labels)
        if options.mmd_weight:
            total = total + options.mmd_weight * discrepancy(latent, n_reference)
        return total + options.reconstruction_weight * mse_loss(self.decoder(latent[n_reference:]), query)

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
