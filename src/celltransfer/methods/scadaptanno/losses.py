"""The losses of the adaptation, and what they read from the memory banks.

Cells are selected by weights of 0 and 1, never by a mask, whose size would have to travel from the GPU to the host.
"""

import torch
from torch import Tensor
from torch.nn.functional import cross_entropy, normalize

TEMPERATURE = 0.2
POSITIVES = 5  # K
POSITIVE_WEIGHT = 0.1  # α_g
NEGATIVE_WEIGHT = 0.1  # β_g
UNCONFIDENT_WEIGHT = 1e-6  # counts only in the prototype of a type that has no confident cell


def prototypes(representations: Tensor, probabilities: Tensor, threshold: float) -> Tensor:
    """Types × width: the direction of the mean of each type's confident cells; zeros for a type with no cell."""
    confidence, predicted = probabilities.max(dim=1)
    weights = (confidence > threshold).float().clamp(min=UNCONFIDENT_WEIGHT)
    return normalize((_one_hot(predicted, probabilities.shape[1]) * weights) @ representations)


def model_loss(representations: Tensor, logits: Tensor, labels: Tensor, centres: Tensor, share: float) -> Tensor:
    """Equation 7, for these pseudo-labels and prototypes; `share` is λ."""
    similarity = normalize(representations) @ centres.T
    fit = similarity.detach().gather(1, labels[:, None]).squeeze(1).clamp(min=0)
    classification = _weighted_mean(cross_entropy(logits, labels, reduction="none"), fit)
    contrast = cross_entropy(similarity / TEMPERATURE, labels)
    return (1 - share) * classification + share * contrast


def positive_means(representations: Tensor, bank: Tensor, pool: Tensor) -> Tensor:
    """For each cell, the mean of the K most similar other entries among the rows `pool` of the unit-length bank."""
    entries = bank[pool]
    similarity = (representations @ entries.T).scatter_(0, pool[None], -torch.inf)  # no cell is its own positive
    nearest = similarity.topk(min(POSITIVES, max(1, len(pool) - 1)), sorted=False).indices
    return entries[nearest].mean(dim=1)


def negative_means(bank: Tensor, probabilities: Tensor) -> Tensor:
    """For each type, the mean of the unit-length bank's entries of all other types."""
    others = 1 - _one_hot(probabilities.argmax(dim=1), probabilities.shape[1])
    return others @ bank / others.sum(dim=1, keepdim=True).clamp(min=1)


def graph_loss(
    representations: Tensor, logits: Tensor, positives: Tensor, negatives: Tensor, threshold: float
) -> Tensor:
    """Equation 10, with means for its sums. A mean of cosines is one product with the mean of the unit vectors."""
    confidence, predicted = logits.detach().softmax(dim=1).max(dim=1)
    self_training = _weighted_mean(cross_entropy(logits, predicted, reduction="none"), (confidence > threshold).float())
    repelled = NEGATIVE_WEIGHT * negatives[predicted] - POSITIVE_WEIGHT * positives
    return self_training + (normalize(representations) * repelled).sum(dim=1).mean()


def _one_hot(labels: Tensor, n_types: int) -> Tensor:
    """Types × cells."""
    return (torch.arange(n_types, device=labels.device)[:, None] == labels).float()


def _weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    return values @ (weights / weights.sum().clamp(min=torch.finfo(weights.dtype).tiny))
