"""Mini-batches. Every draw is made in advance, so a training step never waits for the host."""

from collections.abc import Iterator
from math import ceil

import numpy as np
import torch
from torch import Tensor

from celltransfer.methods.preprocessing import row_blocks
from celltransfer.methods.spcast.features import Expression

RESIDENT_VALUES_CPU = 2**25  # dense values of one side held at once: 128 MB
RESIDENT_VALUES_GPU = 2**28  # 1 GB
NOISE_WINDOWS = 2**18


def draw_reference(labels: np.ndarray, steps: int, batch_size: int, rng: np.random.Generator) -> np.ndarray:
    """Steps × batch positions in `labels`. A type's share of the draws grows with the square root of its size."""
    weights = np.bincount(labels)[labels] ** -0.5
    return rng.choice(len(labels), (steps, batch_size), p=weights / weights.sum())


def draw_query(n_cells: int, steps: int, batch_size: int, rng: np.random.Generator) -> np.ndarray:
    """Steps × batch row numbers, from one shuffled pass over the cells after another."""
    passes = np.tile(np.arange(n_cells), (ceil(steps * batch_size / n_cells), 1))
    return rng.permuted(passes, axis=1).ravel()[: steps * batch_size].reshape(steps, batch_size)


def batches(expression: Expression, draws: np.ndarray, device: str) -> Iterator[Tensor]:
    """The cells of each row of `draws`. They go to the device at once if they fit, or else in large parts."""
    resident = RESIDENT_VALUES_CPU if device == "cpu" else RESIDENT_VALUES_GPU
    n_cells, n_genes = expression.shape
    fits = n_cells * n_genes <= resident
    for steps in [slice(None)] if fits else row_blocks(len(draws), draws.shape[1] * n_genes, resident):
        cells, positions = np.unique(draws[steps], return_inverse=True)
        values = torch.from_numpy(expression.dense(cells)).to(device)
        for batch in torch.from_numpy(positions.reshape(-1, draws.shape[1])).to(device):
            yield values.index_select(0, batch)


def noise(shape: tuple[int, int], spread: float, rng: np.random.Generator, device: str) -> Iterator[Tensor]:
    """Endless Gaussian noise, as random windows on one long draw, since fresh numbers would slow every step."""
    size = shape[0] * shape[1]
    values = torch.from_numpy(rng.standard_normal(size + NOISE_WINDOWS, np.float32)).mul_(spread).to(device)
    while True:
        start = int(rng.integers(NOISE_WINDOWS))
        yield values[start : start + size].view(shape)
