"""Marker genes by a moderated t-test, approximating limma's with its trend and robust options."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special
from scipy.optimize import brentq
from scipy.sparse import csr_matrix
from scipy.stats import false_discovery_control, rankdata

from celltransfer.methods.preprocessing import group_means
from celltransfer.methods.rewritten.matrices import largest

MIN_DETECTION_RATE = 0.05
MIN_DETECTION_LEAD = 0.05
TREE_FDR, NODE_FDR = 0.001, 0.01
MIN_TREE_GENES, MAX_GENES = 30, 50
TREND_SPAN = 0.4
TREND_RESOLUTION = 0.01  # lowess interpolates between means closer than this share of their range
WINSOR_LIMITS = (0.05, 0.9)
PRIOR_DF_RANGE = (0.1, 1e5)  # the upper end stands for infinity
MIN_VARIANCE = 1e-12
QUADRATURE = np.polynomial.legendre.leggauss(24)


@dataclass(frozen=True)
class TypeSummary:
    """Types × genes averages, which are all that a test between groups of types needs."""

    sizes: np.ndarray
    means: np.ndarray
    mean_squares: np.ndarray
    detection_rates: np.ndarray

    @classmethod
    def of(cls, logged: csr_matrix, labels: np.ndarray) -> "TypeSummary":
        sizes, values = np.bincount(labels), logged.astype(np.float64)
        means, squares, rates = (group_means(x, labels, len(sizes)) for x in (values, values.power(2), values.sign()))
        return cls(sizes, means, squares, rates)

    def pool(self, types: Sequence[int]) -> tuple[int, np.ndarray, np.ndarray, np.ndarray]:
        """The number of cells of these types, and each gene's mean, population variance and detection rate there."""
        rows = list(types)
        size = self.sizes[rows].sum()
        shares = self.sizes[rows] / size
        means = shares @ self.means[rows]
        # Rounded, so that a rate of exactly 5% is not taken for more.
        rates = (shares @ self.detection_rates[rows]).round(12)
        return size, means, shares @ self.mean_squares[rows] - means**2, rates


@dataclass(frozen=True)
class Ranking:
    """The genes tested in one comparison, by falling evidence."""

    genes: np.ndarray
    q_values: np.ndarray
    is_marker: np.ndarray  # higher in the group, and detected in more of its cells


def tree_genes(summary: TypeSummary) -> np.ndarray:
    """The genes that differ most, in either direction, between each type and the rest."""
    types = range(len(summary.sizes))
    chosen = []
    for own in types:
        ranking = compare(summary, [own], [other for other in types if other != own])
        chosen.append(ranking.genes[: np.clip(np.sum(ranking.q_values < TREE_FDR), MIN_TREE_GENES, MAX_GENES)])
    return np.unique(np.concatenate(chosen))


def node_genes(summary: TypeSummary, children: Sequence[Sequence[int]]) -> np.ndarray:
    """The markers of each child against its siblings."""
    chosen = []
    for child in children:
        ranking = compare(summary, child, [label for other in children if other != child for label in other])
        chosen.append(ranking.genes[ranking.is_marker & (ranking.q_values < NODE_FDR)][:MAX_GENES])
    return np.unique(np.concatenate(chosen))


def compare(summary: TypeSummary, group: Sequence[int], rest: Sequence[int]) -> Ranking:
    n_in, means_in, variances_in, rates_in = summary.pool(group)
    n_out, means_out, variances_out, rates_out = summary.pool(rest)
    genes = np.flatnonzero(rates_in > MIN_DETECTION_RATE)
    df = n_in + n_out - 2
    if df < 1 or len(genes) < 2:
        return Ranking(genes, np.ones(len(genes)), np.zeros(len(genes), bool))
    variances = np.maximum((n_in * variances_in + n_out * variances_out)[genes] / df, MIN_VARIANCE)
    means = (n_in * means_in + n_out * means_out)[genes] / (n_in + n_out)
    moderated, total_df = _moderate(variances, means, df)
    t = (means_in - means_out)[genes] / np.sqrt(moderated * (1 / n_in + 1 / n_out))
    q_values = false_discovery_control(2 * special.stdtr(total_df, -np.abs(t)))
    is_marker = (t > 0) & ((rates_in - rates_out)[genes] > MIN_DETECTION_LEAD)
    order = largest((total_df + 1) * np.log1p(t**2 / total_df), len(genes))
    return Ranking(genes[order], q_values[order], is_marker[order])


def _moderate(variances: np.ndarray, means: np.ndarray, df: int) -> tuple[np.ndarray, np.ndarray]:
    """Variances shrunk towards their trend with the mean, outliers less so, and their degrees of freedom."""
    from statsmodels.nonparametric.smoothers_lowess import lowess

    n_genes, logs = len(variances), np.log(variances)
    with np.errstate(invalid="ignore"):  # lowess gives NaN where all nearby means are equal
        trend = lowess(logs, means, frac=TREND_SPAN, delta=TREND_RESOLUTION * np.ptp(means), return_sorted=False)
    trend = np.where(np.isfinite(trend), trend, logs)
    residuals = np.clip(logs - trend, *np.quantile(logs - trend, WINSOR_LIMITS))
    prior_df = _fit_prior_df(residuals.var(ddof=1), df)
    prior = np.exp(trend + residuals.mean() - _winsorised_log_f(df, prior_df)[0])

    ratios = variances / prior
    empirical_tail = (n_genes - rankdata(ratios) + 0.5) / n_genes
    typicality = np.minimum(1, special.fdtrc(df, prior_df, ratios) / empirical_tail)
    gene_df = typicality * (n_genes * df if prior_df == PRIOR_DF_RANGE[1] else prior_df)
    return (gene_df * prior + df * variances) / (gene_df + df), np.minimum(gene_df + df, n_genes * df)


def _fit_prior_df(variance: float, df: int) -> float:
    """The second degrees of freedom at which a winsorised ln F has this variance."""

    def excess(log_prior_df: float) -> float:
        return _winsorised_log_f(df, np.exp(log_prior_df))[1] - variance

    lowest, highest = PRIOR_DF_RANGE
    if excess(np.log(highest)) >= 0:
        return highest
    if excess(np.log(lowest)) <= 0:
        return lowest
    return np.exp(brentq(excess, np.log(lowest), np.log(highest), xtol=1e-6))


def _winsorised_log_f(df: float, prior_df: float) -> tuple[float, float]:
    """Mean and variance, by integrating the quantile function."""
    (low, high), (nodes, node_weights) = WINSOR_LIMITS, QUADRATURE
    half_width = (high - low) / 2
    values = np.log(special.fdtri(df, prior_df, np.r_[low, low + half_width * (nodes + 1), high]))
    weights = np.r_[low, half_width * node_weights, 1 - high]
    mean = weights @ values
    return mean, weights @ (values - mean) ** 2
