"""scANVI: scVI on reference and query together, then a semi-supervised classifier on its latent space."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import vstack

from celltransfer.io.cells import Query, Reference
from celltransfer.methods.contract import Context, Prediction
from celltransfer.methods.preprocessing import log_normalise, variable_genes
from celltransfer.methods.wrapped.calling import contained, lightning_device, require_at_least, seeded_scvi
from celltransfer.methods.wrapped.handover import LABELS, as_anndata, type_names

VARIABLE_GENES = 2000  # as in the tutorials
UNLABELLED = "Unknown"


@dataclass(frozen=True)
class Options:
    scvi_epochs: int | None = None  # by default 400, and fewer beyond 20,000 cells
    scanvi_epochs: int | None = None  # by default a third of those, from 2 to 10

    def __post_init__(self) -> None:
        require_at_least(self, scvi_epochs=1, scanvi_epochs=1)


def run(reference: Reference, query: Query, options: Options, context: Context) -> Prediction:
    n_reference, names = len(reference.labels), type_names(reference)
    counts = vstack([reference.counts, query.counts], format="csr")
    cells = as_anndata(counts[:, variable_genes(log_normalise(counts), VARIABLE_GENES)])
    cells.obs[LABELS] = [*names[reference.labels], *[UNLABELLED] * len(query.sections)]
    cells.obs["batch"] = np.concatenate([np.zeros(n_reference, int), query.sections + 1]).astype(str)
    with contained() as folder:
        from scvi.model import SCANVI, SCVI

        accelerator, devices = lightning_device(context)
        with seeded_scvi(context, folder) as training:
            SCVI.setup_anndata(cells, batch_key="batch")
            unsupervised = SCVI(cells)
            unsupervised.train(max_epochs=options.scvi_epochs, accelerator=accelerator, devices=devices, **training)
            model = SCANVI.from_scvi_model(unsupervised, unlabeled_category=UNLABELLED, labels_key=LABELS)
            model.train(max_epochs=options.scanvi_epochs, accelerator=accelerator, devices=devices, **training)
            probabilities = model.predict(indices=np.arange(n_reference, cells.n_obs), soft=True)
    return Prediction.from_probabilities(probabilities[names].to_numpy())
