"""recast: train on the reference as the query's platform would have measured it."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from celltransfer.io.cells import Query, Reference
from celltransfer.methods.contract import Context, Prediction
from celltransfer.methods.preprocessing import group_means, log_normalise, normalise, row_blocks


@dataclass(frozen=True)
class Options:
    """The settings of recast."""

    training_cells: int = 3000


def run(reference: Reference, query: Query, options: Options, context: Context) -> Prediction:
    rng = np.random.default_rng(context.seed)
    n_types, size = len(reference.types), options.training_cells
    spread = group_means(log_normalise(reference.counts), reference.labels, n_types).std(axis=0)
    genes = np.sort(np.argsort(-spread, kind="stable")[:1000])
    shares, counts = normalise(reference.counts[:, genes], target=1), query.counts[:, genes]
    depths = np.asarray(counts.sum(axis=1)).ravel()
    weights = 1 / (n_types * np.bincount(reference.labels)[reference.labels])
    drawn = rng.choice(len(weights), size, p=weights)
    labels, donors = reference.labels[drawn], rng.integers(len(depths), size=size)
    rates = shares[drawn].toarray() * rng.lognormal(0, 0.5, (size, len(genes)))
    spill = rng.beta(1.5, 5, (size, 1))
    rates = (1 - spill) * rates + spill * normalise(counts[donors], target=1).toarray()
    simulated = rng.poisson(rates * rng.choice(depths, (size, 1)))
    target = max(float(np.median(depths)), 1.0)
    features = np.log1p(simulated * target / np.maximum(simulated.sum(axis=1, keepdims=True), 1)).astype(np.float32)
    centre = features.mean(axis=0)
    features -= centre

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        errors = softmax(features @ flat.reshape(-1, n_types).astype(np.float32), axis=1)
        value = -np.log(errors[np.arange(size), labels] + 1e-30).mean() + 0.005 * flat @ flat
        errors[np.arange(size), labels] -= 1
        return value, (features.T @ errors).ravel() / size + 0.01 * flat

    fit = minimize(loss, np.zeros(len(genes) * n_types), jac=True, method="L-BFGS-B", options={"maxiter": 30})
    slopes = fit.x.reshape(-1, n_types)
    logits = [log_normalise(counts[rows], target=target) @ slopes for rows in row_blocks(*counts.shape)]
    probabilities = softmax(np.concatenate(logits) - centre @ slopes, axis=1).astype(np.float32)
    novelty = 1 - probabilities.max(axis=1)
    return Prediction.from_probabilities(probabilities, novelty=novelty, novel=novelty > 0.7)
