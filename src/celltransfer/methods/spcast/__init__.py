"""SpCAST: a Kolmogorov–Arnold network that classifies the reference, aligns it with the query and rebuilds the query.

Section and equation numbers in this package are those of the paper (github.com/sijimochou/SpCAST).
"""

from dataclasses import asdict, replace

import numpy as np

from celltransfer.errors import InputError
from celltransfer.io.cells import Query, Reference
from celltransfer.io.model import Model
from celltransfer.methods.contract import Context, Prediction
from celltransfer.methods.spcast.enhancement import query_expression
from celltransfer.methods.spcast.features import Expression, quality_control, select_genes
from celltransfer.methods.spcast.options import ENHANCEMENT_OPTIONS, Options

__all__ = ["Options", "apply", "run", "train"]


def run(reference: Reference, query: Query, options: Options, context: Context) -> Prediction:
    """Train on both datasets, and label the query."""
    from celltransfer.methods.spcast.inference import predict
    from celltransfer.methods.spcast.training import fit

    rng = np.random.default_rng(context.seed)
    reference = quality_control(reference)
    genes = select_genes([reference.counts, query.counts], options.genes, rng)
    expression = query_expression(query, genes, options, context.seed)
    network = fit(reference, expression, options, rng, context.device)
    return predict(network, expression, query.genes[genes], context)


def train(reference: Reference, options: Options, context: Context) -> Model:
    """Train with no query: there is nothing to align, and the decoder learns to rebuild the reference."""
    from celltransfer.methods.spcast.training import fit

    rng = np.random.default_rng(context.seed)
    reference = quality_control(reference)
    genes = select_genes([reference.counts], options.genes, rng)
    # A query will arrive on the model's genes alone, so the reference is normalised over those too.
    reduced = replace(reference, counts=reference.counts[:, genes], genes=reference.genes[genes])
    expression = Expression(reduced.counts, np.arange(len(genes)))
    network = fit(reduced, expression, replace(options, mmd_weight=0), rng, context.device)
    return Model(
        method="spcast", genes=reduced.genes, types=reference.types, options=asdict(options), arrays=network.to_arrays()
    )


def apply(model: Model, query: Query, options: Options, context: Context) -> Prediction:
    """Label the query with a saved network, which stays as it is."""
    from celltransfer.methods.spcast.inference import predict
    from celltransfer.methods.spcast.network import Network

    for name, value in asdict(options).items():
        if name not in ENHANCEMENT_OPTIONS and value != model.options.get(name, value):
            raise InputError(f"A saved spcast model is not trained further, so {name!r} can only be given to `train`.")
    expression = query_expression(query, np.arange(len(model.genes)), options, context.seed)
    return predict(Network.from_model(model), expression, model.genes, context)
