"""RCTD's count model: Poisson, with heavy-tailed log-normal noise of spread sigma on the rate."""

from collections.abc import Callable

import numpy as np
from scipy.linalg import toeplitz
from scipy.sparse import csr_matrix
from scipy.special import gammaln, ndtr

MAX_COUNT = 100
SIGMAS = np.r_[10:71, 72:201:2] / 100
SIGMA_REACH = 8
RATE_MULTIPLIERS = (0.8, 0.9, 1.0, 1.1, 1.2)

# The noise is standard normal within ±TAIL_START, and falls as 1 / (|z| - TAIL_SHIFT)² beyond.
TAIL_START, TAIL_SHIFT = 3, 7 / 3
TAIL_SCALE = np.exp(-(TAIL_START**2) / 2) / np.sqrt(2 * np.pi) * (TAIL_START - TAIL_SHIFT) ** 2
NOISE_MASS = 2 * ndtr(TAIL_START) - 1 + 2 * TAIL_SCALE / (TAIL_START - TAIL_SHIFT)

MIN_RATE, MAX_RATE = 1e-4, 1e5
STEP = 0.025  # of the tables, in ln(rate)
PADDING = 320  # steps below MIN_RATE that the integral covers; more than TAIL_START times the largest sigma
N_RATES = int(np.log(MAX_RATE / MIN_RATE) / STEP) + 2


class Likelihood:
    """-ln P(count | rate) at one sigma, tabulated with its first two derivatives in ln(rate)."""

    def __init__(self, sigma: float) -> None:
        log_rates = np.log(MIN_RATE) + STEP * np.arange(-PADDING, N_RATES)
        counts = np.arange(MAX_COUNT + 1)[:, None]
        # The floor keeps subnormal numbers, which are slow, out of the product below.
        poisson = np.exp((counts * log_rates - np.exp(log_rates) - gammaln(counts + 1)).clip(-200))
        noise = _noise_density(np.arange(len(log_rates)) * STEP / sigma) * STEP / sigma
        probabilities = poisson @ toeplitz(noise)[:, PADDING:]
        # The tail below the integral's range gives only zero counts.
        probabilities[0] += TAIL_SCALE / NOISE_MASS / ((np.arange(N_RATES) + PADDING + 0.5) * STEP / sigma - TAIL_SHIFT)
        table = -np.log(probabilities)
        slopes = np.gradient(table, STEP, axis=1, edge_order=2)
        curvatures = np.gradient(slopes, STEP, axis=1, edge_order=2)
        self.table, self._slopes, self._curvatures = (x.astype(np.float32).ravel() for x in (table, slopes, curvatures))

    def costs(self, counts: csr_matrix, rates: np.ndarray) -> np.ndarray:
        """Each cell's negative log-likelihood."""
        entries, offsets = _locate(table_rows(counts), rates.clip(MIN_RATE, MAX_RATE))
        return (self.table.take(entries) + self._slopes.take(entries) * offsets).sum(axis=1)

    def derivatives(self, rows: np.ndarray, rates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first and second derivative in the rate, for each entry of `table_rows(counts)`."""
        rates = rates.clip(MIN_RATE, MAX_RATE)
        entries, offsets = _locate(rows, rates)
        curvatures = self._curvatures.take(entries)
        slopes = self._slopes.take(entries) + curvatures * offsets
        return slopes / rates, (curvatures - slopes) / (rates * rates)


def table_rows(counts: csr_matrix) -> np.ndarray:
    """Where each count's row starts in the flattened tables."""
    return np.minimum(counts.toarray(), MAX_COUNT).astype(np.intp) * N_RATES


def best_sigma(counts: csr_matrix, rates: np.ndarray, sigma: float, likelihood: Callable[[float], Likelihood]) -> float:
    """The most likely sigma near the current one, each judged at its best multiplier of the rates."""
    # Counting how often each table entry is used makes every further sigma a dot product.
    rows = table_rows(counts)
    usage = np.zeros((len(RATE_MULTIPLIERS), (MAX_COUNT + 1) * N_RATES))
    for used, multiplier in zip(usage, RATE_MULTIPLIERS, strict=True):
        entries, offsets = _locate(rows, (multiplier * rates).clip(MIN_RATE, MAX_RATE))
        share_of_next = np.bincount(entries.ravel(), offsets.ravel() / STEP, len(used))
        used += np.bincount(entries.ravel(), minlength=len(used)) - share_of_next + np.roll(share_of_next, 1)
    current = int(np.abs(SIGMAS - sigma).argmin())
    nearby = SIGMAS[max(0, current - SIGMA_REACH) : current + SIGMA_REACH + 1].tolist()
    return min(nearby, key=lambda candidate: (usage @ likelihood(candidate).table).min())


def _locate(rows: np.ndarray, rates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The table entry at or below each rate, and the rest of the way in ln(rate)."""
    positions = np.abs(np.log(rates / MIN_RATE)) / STEP  # abs, as the lowest rate may round to just below the table
    columns = np.floor(positions)
    return rows + columns.astype(np.intp), (positions - columns) * STEP


def _noise_density(distances: np.ndarray) -> np.ndarray:
    centre = np.exp(-(distances.clip(max=TAIL_START) ** 2) / 2) / np.sqrt(2 * np.pi)
    tail = TAIL_SCALE / (distances.clip(min=TAIL_START) - TAIL_SHIFT) ** 2
    return np.where(distances < TAIL_START, centre, tail) / NOISE_MASS
