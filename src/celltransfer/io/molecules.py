"""Turning normalised values back into numbers of molecules, cell by cell."""

import numpy as np
from scipy.sparse import csr_matrix

# How far a ratio of two values may be from whole. This allows for logs that were saved with two decimals.
RATIO_TOLERANCE = 0.05
RELATIVE_TOLERANCE = 0.02
MAX_SMALLEST_COUNT = 25  # from here on, any ratio lies within the tolerance
SHARE_OF_MULTIPLES = 0.6


def by_smallest_value(block: csr_matrix) -> np.ndarray:
    """The values over their cell's smallest; if that stands for several molecules, times their number."""
    lengths = np.diff(block.indptr)
    lengths = lengths[lengths > 0]
    molecules = block.data / np.repeat(np.minimum.reduceat(block.data, np.cumsum(lengths) - lengths), lengths)
    positions, ratios = None, molecules
    for smallest in range(1, MAX_SMALLEST_COUNT):
        counts = ratios * smallest
        if positions is not None:
            molecules[positions] = counts
        fractional = np.abs(counts - np.rint(counts)) > RATIO_TOLERANCE + RELATIVE_TOLERANCE * counts
        unsolved = np.logical_or.reduceat(fractional, np.cumsum(lengths) - lengths)
        if not unsolved.any():
            break
        remaining = np.flatnonzero(np.repeat(unsolved, lengths))
        positions = remaining if positions is None else positions[remaining]
        ratios, lengths = ratios[remaining], lengths[unsolved]
    return molecules


def by_repeated_value(block: csr_matrix) -> np.ndarray:
    """The values over their cell's smallest repeated one, or over its mean if none repeats.

    This finds one molecule where counts share a cell with other measurements, such as MERFISH's stain intensities.
    """
    lengths = np.diff(block.indptr)
    # Positive floats sort as their bits do, so one sort of (row, value) words orders every cell's values.
    words = np.repeat(np.arange(len(lengths), dtype=np.uint64) << np.uint64(32), lengths)
    words |= block.data.astype(np.float32).view(np.uint32)
    words.sort()
    repeats = words[1:][words[1:] == words[:-1]]
    rows, first = np.unique(repeats >> np.uint64(32), return_index=True)
    units = (block @ np.ones(block.shape[1]) / np.maximum(lengths, 1)).astype(np.float32)
    units[rows] = repeats[first].astype(np.uint32).view(np.float32)
    # Exact halves must not be left to floating-point noise, which differs with the normalisation.
    return np.round(block.data / np.repeat(units, lengths), 3)


def common_unit(sample: csr_matrix) -> float | None:
    """The value to round to multiples of, or None if each cell has its own, which `by_repeated_value` finds."""
    ratios = by_repeated_value(sample)
    nearest = np.rint(ratios).clip(1, MAX_SMALLEST_COUNT)
    if np.mean(np.abs(ratios - nearest) < RATIO_TOLERANCE) > SHARE_OF_MULTIPLES:
        return None
    return min(1.0, float(np.median(sample.data)))  # fractions of a cell's total would all round to zero
