"""A linear classifier that is trained on the reference, but leans on what varies in the query."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_matrix
from scipy.special import softmax

from celltransfer.methods.preprocessing import column_moments, group_means, log_normalise
from celltransfer.methods.recast.features import TINY, Scale, floored, typical_depth
from celltransfer.methods.recast.platform import recast_cells

AXES = 40
AXIS_ITERATIONS = 3
LBFGS_STEPS = 30
SIMULATED_CELLS = 2000
# Ridge penalties, on features whose variance between types is 1. The second figure is multiplied by the squared gap.
GENE_PENALTY = (0.0003, 0.001)
AXIS_PENALTY = (0.0005, 0.01)
SIMULATION_PENALTY = 0.01


@dataclass(frozen=True)
class Classifier:
    scale: Scale
    slopes: np.ndarray  # genes × types
    intercepts: np.ndarray

    def __call__(self, counts: csr_matrix) -> np.ndarray:
        """Cells × types probabilities."""
        return softmax(self.scale(counts) @ self.slopes + self.intercepts, axis=1)


def train_classifier(
    reference: csr_matrix,
    labels: np.ndarray,
    query: csr_matrix,
    graph: csr_matrix,
    *,
    gap: float,
    trust: float,
    simulate: bool,
    rng: np.random.Generator,
) -> Classifier:
    """The mean of three logistic regressions: on weighted genes, on the query's axes, and on recast cells.

    `trust`, from 0 to 1, is how much the query rather than the reference says which genes and axes matter.
    """
    depth = typical_depth(query)
    variances = trust * column_moments(log_normalise(query, target=depth))[1]
    variances += (1 - trust) * _balanced_variances(log_normalise(reference, target=depth), labels)
    scale = Scale.from_variances(depth, variances)
    known = scale(reference)
    gene_weights, axes = _informative_directions(known, labels, scale(query), graph, trust, rng)

    slopes, intercepts = fit_logistic(known * gene_weights, labels, GENE_PENALTY[0] + GENE_PENALTY[1] * gap**2)
    members = [(gene_weights[:, None] * slopes, intercepts)]
    slopes, intercepts = fit_logistic(known @ axes, labels, AXIS_PENALTY[0] + AXIS_PENALTY[1] * gap**2)
    members.append((axes @ slopes, intercepts))
    votes = [1.0, 1.0]
    if simulate:
        counts, types = recast_cells(reference.toarray(), labels, query.toarray(), gap, SIMULATED_CELLS, rng)
        members.append(fit_logistic(scale(counts), types, SIMULATION_PENALTY))
        votes.append(gap)
    slopes, intercepts = (np.average(part, 0, votes).astype(np.float32) for part in zip(*members, strict=True))
    return Classifier(scale, slopes, intercepts)


def fit_logistic(features: np.ndarray, labels: np.ndarray, penalty: float) -> tuple[np.ndarray, np.ndarray]:
    """Slopes and intercepts of a multinomial logistic regression in which every type weighs the same.

    Importing scikit-learn would take longer than all of recast does on a typical section.
    """
    sizes, cells = np.bincount(labels), np.arange(len(labels))
    weights = (1 / (len(sizes) * sizes[labels])).astype(np.float32)
    means = group_means(features, labels, len(sizes))
    centre, spread = means.mean(axis=0), np.sqrt(means.var(axis=0).sum() + TINY)
    features = (features - centre) / spread

    def unpack(flat: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rows = flat.astype(np.float32).reshape(len(sizes), -1)
        return rows[:, 1:], rows[:, :1]

    def loss_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
        slopes, intercepts = unpack(flat)
        logits = slopes @ features.T + intercepts  # types × cells, so that sums over types add whole rows
        logits -= logits.max(axis=0)
        errors = np.exp(logits)
        totals = errors.sum(axis=0)
        loss = weights @ (np.log(totals) - logits[labels, cells]) + penalty / 2 * (slopes**2).sum()
        errors *= weights / totals
        errors[labels, cells] -= weights
        gradient = np.column_stack([errors.sum(axis=1), errors @ features + penalty * slopes])
        return float(loss), gradient.ravel().astype(np.float64)

    start = np.zeros(len(sizes) * (features.shape[1] + 1))
    limits = {"maxiter": LBFGS_STEPS, "maxcor": 6, "ftol": 1e-4}
    slopes, intercepts = unpack(minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=limits).x)
    slopes = slopes.T / spread
    return slopes, intercepts.ravel() - centre @ slopes


def _balanced_variances(values: csr_matrix | np.ndarray, labels: np.ndarray) -> np.ndarray:
    """Each gene's variance if all types were equally common."""
    squares = values**2 if isinstance(values, np.ndarray) else values.power(2)
    mean, mean_square = (group_means(part, labels, labels.max() + 1).mean(axis=0) for part in (values, squares))
    return np.maximum(mean_square - mean**2, 0)


def _informative_directions(
    known: np.ndarray, labels: np.ndarray, query: np.ndarray, graph: csr_matrix, trust: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A weight per gene and genes × axes, from the covariance of query cells with their neighbours.

    Counting noise does not covary between cells, and what is peculiar to the reference does not vary in the query.
    The covariance between the reference's types makes up the rest of `trust`.
    """
    query = query - query.mean(axis=0)
    around = (graph + graph.T) @ query * np.float32(trust / 2 / len(query))
    types = group_means(known, labels, labels.max() + 1)
    types = (types - types.mean(axis=0)) * np.float32(np.sqrt((1 - trust) / len(types)))

    signal = np.maximum(np.einsum("ij,ij->j", query, around), 0) + (types**2).sum(axis=0)
    total = trust * query.var(axis=0) + (1 - trust) * _balanced_variances(known, labels)

    def covariance_times(basis: np.ndarray) -> np.ndarray:
        return query.T @ (around @ basis) + types.T @ (types @ basis)

    basis = rng.standard_normal((len(signal), min(AXES, len(signal))), np.float32)
    for _ in range(AXIS_ITERATIONS):
        basis = np.linalg.qr(covariance_times(basis))[0]
    strengths, rotation = np.linalg.eigh(basis.T @ covariance_times(basis))
    return np.sqrt(signal / floored(total)), basis @ rotation * np.sqrt(np.maximum(strengths, 0))
