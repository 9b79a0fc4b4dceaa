"""scAdaptAnno's settings. The defaults are the paper's wherever it gives one."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from celltransfer.errors import InputError

MINIMUMS = {"genes": 2, "components": 1, "neighbours": 2, "epochs": 1, "batch_size": 100}
SHARES = ("expression_weight", "gene_set_noise", "gene_set_dropout", "contrastive_weight", "momentum", "threshold")
# A saved model keeps the outcome of these, so they cannot change when it is applied.
FIXED_BY_TRAINING = ("genes", "components", "gene_sets", "gene_set_noise", "gene_set_dropout")


@dataclass(frozen=True, kw_only=True)
class Options:
    """What a user may change; docs/methods/scadaptanno.md maps these to the paper's symbols and figures."""

    genes: int = 2000  # highly variable ones
    components: int = 50
    harmony: bool = True  # a saved model never uses it, since it needs the reference's cells
    neighbours: int = 15  # counting the cell itself, as scanpy does
    expression_weight: float = 0.6  # α; the gene-set graph gets the rest
    gene_sets: str | None = None  # a GMT file; by default the bundled GO biological processes
    gene_set_noise: float = 0.0  # share of memberships given to a random gene
    gene_set_dropout: float = 0.0  # share of memberships removed
    epochs: int = 500  # optimiser steps on the reference, and again on the query
    model_adaptation: bool = True
    graph_adaptation: bool = True
    loop: bool = True  # if false, all model steps come before all graph steps
    weighted_votes: bool = True  # if false, equation 6 as written: one vote for each neighbour, none for the cell
    contrastive_weight: float = 0.2  # λ
    momentum: float = 0.9  # γ, the weight of the new value in the memory banks
    threshold: float = 0.5  # ω, above which a prediction is confident
    batch_size: int = 10_000  # cells in one graph

    def __post_init__(self) -> None:
        for name, minimum in MINIMUMS.items():
            if getattr(self, name) < minimum:
                raise InputError(f"scadaptanno's {name} must be at least {minimum}, not {getattr(self, name)}.")
        for name in SHARES:
            if not 0 <= getattr(self, name) <= 1:
                raise InputError(f"scadaptanno's {name} must be from 0 to 1, not {getattr(self, name)}.")

    def for_model(self) -> dict[str, Any]:
        """The values that a model file records. It is meant to be shared, so it gets no folder names."""
        return asdict(self) | {"gene_sets": self.gene_sets and Path(self.gene_sets).name}
