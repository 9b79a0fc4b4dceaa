"""Telling counts, normalised values and logs apart, and getting back to counts."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import compress
from typing import Literal

import numpy as np
from scipy.sparse import csr_matrix

from celltransfer.errors import InputError
from celltransfer.io.molecules import RATIO_TOLERANCE, by_smallest_value

LINEAR = "linear"
UNDO: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    LINEAR: lambda values: values,
    "log": np.expm1,
    "log2": lambda values: np.expm1(values * float(np.log(2))),
    "log10": lambda values: np.expm1(values * float(np.log(10))),
    "log-twice": lambda values: np.expm1(np.expm1(values)),
}
_LOG_OF_BASE = {2: "log2", 10: "log10"}

LARGEST_LOG = 20  # log2 of a million
LARGEST_NATURAL_LOG = 14  # ln of a million
LARGEST_VALUE = 1e12
# How far a sign of the right scale may be from exact. They allow for values saved with two decimals.
WHOLE_TOLERANCE = 0.1
TOTAL_TOLERANCE = 0.02
MIXED_SHARE = 0.02
SMALLEST_VALUES = 20
LARGEST_FIRST_COUNT = 1000
COMMON_GENES = 50
FEWEST_CELLS_FOR_TOTALS = 3
FEWEST_CELLS_FOR_SPREAD = 100


@dataclass(frozen=True)
class Scale:
    """What a matrix holds. `counts` says what undoing `transform` gives: counts, each cell's counts times a factor,
    or values from which no counts follow."""

    transform: str = LINEAR
    counts: Literal["whole", "per cell", "lost"] = "whole"
    assumed: bool = False  # nothing confirmed the base of the log

    def __str__(self) -> str:
        lost = "linear values, not counts" if self.transform == LINEAR else "normalised values"
        inner = {"whole": "counts", "per cell": "normalised counts", "lost": lost}[self.counts]
        return inner if self.transform == LINEAR else f"{self.transform}(1 + {inner})"


def classify(sample: csr_matrix, largest: float, log_base: float | None = None, declared: str | None = None) -> Scale:
    """The scale of non-negative values that are not all whole, from a sample of cells and the file's largest value.

    On the right scale, one of three things holds: the values are whole; a cell's two smallest values, which stand for
    one and two molecules, are as 1 to 2; or every cell has the same total.
    """
    cells = [np.unique(values) for values in np.split(sample.data.astype(np.float64), sample.indptr[1:-1])]
    has_fractions = np.array([np.any(values % 1) for values in cells])
    # A cell with few values can be whole by chance: log2 of 1 + 1 is 1.
    whole_share = np.mean(~has_fractions & [len(values) > 2 for values in cells])
    if has_fractions.any():
        sample, cells = sample[has_fractions], list(compress(cells, has_fractions))
    with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
        scale = _by_evidence(sample, cells, [declared] if declared else list(UNDO))
        if scale is None and declared:
            scale = Scale(declared, "lost")
        elif scale is None:
            scale = _by_size(sample, largest, log_base)
        overflows = not UNDO[scale.transform](np.float64(largest)) < LARGEST_VALUE  # type: ignore[arg-type]
    if overflows and (declared or scale.transform == LINEAR):
        raise InputError(f"reaches {largest:.4g}, which is too large for {scale}")
    if scale.transform != LINEAR and (overflows or (whole_share > MIXED_SHARE and not declared)):
        if scale.assumed:
            return Scale(LINEAR, "lost")  # counts, a few of which were corrected to fractions
        raise InputError(f"mixes logged cells with cells that are not logged (values up to {largest:.4g})")
    return scale


def to_linear(block: csr_matrix, scale: Scale) -> csr_matrix:
    """Cells on a linear scale, as counts unless these are lost. Shares the input's index arrays."""
    linear = csr_matrix((UNDO[scale.transform](block.data), block.indices, block.indptr), shape=block.shape)
    if scale.counts != "lost":
        linear.data = np.rint(by_smallest_value(linear) if scale.counts == "per cell" else linear.data)
    return linear


def _by_evidence(sample: csr_matrix, cells: list[np.ndarray], transforms: list[str]) -> Scale | None:
    distinct = np.unique(np.concatenate(cells))
    two_smallest = np.array([values[:2] for values in cells if len(values) > 1]).reshape(-1, 2)
    starts = sample.indptr[:-1][np.diff(sample.indptr) > 0]

    def from_whole(undo: Callable) -> float:
        values = undo(distinct[:SMALLEST_VALUES])  # rounding errors grow with the value
        return np.abs(values - np.maximum(np.rint(values), np.arange(1, len(values) + 1))).max()

    def from_one_to_two(undo: Callable) -> float:
        values = undo(two_smallest)
        # If most cells start at the same value, 0.01 and 0.02 only show how the file was rounded.
        if not len(values) or (len(values) > 1 and np.mean(two_smallest[:, 0] == distinct[0]) > 0.5):
            return np.inf
        return np.median(np.abs(values[:, 1] / values[:, 0] - 2))

    def from_equal_totals(undo: Callable) -> float:
        if len(starts) < FEWEST_CELLS_FOR_TOTALS:
            return np.inf
        low, middle, high = np.percentile(np.add.reduceat(undo(sample.data.astype(np.float64)), starts), [10, 50, 90])
        return (high - low) / middle

    signs: list[tuple[Callable, float, Literal["whole", "per cell", "lost"]]] = [
        (from_whole, WHOLE_TOLERANCE, "whole"),
        (from_one_to_two, RATIO_TOLERANCE, "per cell"),
        (from_equal_totals, TOTAL_TOLERANCE, "lost"),
    ]
    for distance, tolerance, counts in signs if len(distinct) else []:
        distances = np.nan_to_num([distance(UNDO[name]) for name in transforms], nan=np.inf)
        if counts == "whole" and UNDO[transforms[distances.argmin()]](distinct[0]) > LARGEST_FIRST_COUNT:
            continue  # every large floating-point number is whole
        if distances.min() < tolerance:
            return Scale(transforms[distances.argmin()], counts)
    return None


def _by_size(sample: csr_matrix, largest: float, log_base: float | None) -> Scale:
    if _has_unit_variance(sample):
        raise InputError("is scaled gene by gene to a variance of 1")
    if largest > LARGEST_LOG:
        return Scale(LINEAR, "lost")
    if log_base is not None:
        return Scale(_LOG_OF_BASE.get(int(log_base), "log"), "lost")
    return Scale("log2" if largest > LARGEST_NATURAL_LOG else "log", "lost", assumed=True)


def _has_unit_variance(sample: csr_matrix) -> bool:
    """Scaling without centring leaves no negative value to give it away."""
    if sample.shape[0] < FEWEST_CELLS_FOR_SPREAD:
        return False
    commonest = np.argsort(-sample.getnnz(axis=0))[: min(COMMON_GENES, sample.shape[1] // 2 + 1)]
    deviations = sample[:, commonest].toarray().std(axis=0)
    return bool(np.mean(np.abs(deviations - 1) < 0.1) > 0.9)
