"""The correlation below which a neighbour does not vote: the valley of the correlations, if they have one."""

import numpy as np
from scipy.optimize import brentq, isotonic_regression

# Fitted to simulations: of uniform samples of n values, 1% have a dip above (DIP_LIMIT - DIP_CORRECTION / √n) / √n.
DIP_LIMIT, DIP_CORRECTION = 0.632, 0.42
MIN_VALUES = 10
BINS = 512
START_SPREAD = 0.2
MIN_SPREAD = 1e-4
MIN_GAIN = 1e-8
MAX_STEPS = 1000


def correlation_cutoff(correlations: np.ndarray, n_components: int) -> float:
    """Where the lowest two components of a normal mixture cross; 0 for one mode, or if the fit fails."""
    values = correlations[correlations > correlations.min()].astype(np.float64)
    if not is_multimodal(values):
        return 0
    # The fit runs on the means of narrow bins, since it can take a thousand passes.
    counts, sums = (np.histogram(values, BINS, weights=weights)[0] for weights in (None, values))
    points, counts = sums[counts > 0] / counts[counts > 0], counts[counts > 0]
    mixture = _fit_mixture(points, counts, n_components)
    if mixture is None:
        return 0
    _, means, spreads = mixture
    dominant = np.unique(_log_densities(points, mixture).argmax(axis=0))
    if len(dominant) < 2:
        return 0
    lower, upper = dominant[np.argsort(means[dominant])[:2]]

    def lead(value: float) -> float:
        densities = _log_densities(np.array([value]), mixture)[:, 0]
        return densities[lower] - densities[upper]

    start, end = means[lower] - spreads[lower], means[upper] + spreads[upper]
    return brentq(lead, start, end) if lead(start) * lead(end) < 0 else 0


def is_multimodal(values: np.ndarray) -> bool:
    """Hartigan's dip test at the 1% level."""
    root = np.sqrt(len(values))
    return len(values) >= MIN_VALUES and dip(values) * root > DIP_LIMIT - DIP_CORRECTION / root


def dip(values: np.ndarray) -> float:
    """The largest distance from the empirical distribution function to the nearest unimodal one.

    Hartigan and Hartigan (1985): narrow an interval around the mode, to where the function's convex minorant and
    concave majorant are furthest apart, and keep the worst misfit of the parts that are cut off.
    """
    x, counts = np.unique(values, return_counts=True)
    above = counts.cumsum()
    below = above - counts
    misfit = 1.0
    while len(x) > 1:
        lower_knots, upper_knots = _hull(x, below, convex=True), _hull(x, above, convex=False)
        minorant = np.interp(x, x[lower_knots], below[lower_knots])
        majorant = np.interp(x, x[upper_knots], above[upper_knots])
        knots = np.union1d(lower_knots, upper_knots)
        gaps = (majorant - minorant)[knots]
        if gaps.max() <= misfit:
            break
        widest = knots[gaps.argmax()]
        start, end = lower_knots[lower_knots <= widest][-1], upper_knots[upper_knots >= widest][0]
        misfit = max((above - minorant)[:start].max(initial=misfit), (majorant - below)[end + 1 :].max(initial=0))
        if end - start + 1 == len(x):
            break
        x, above, below = x[start : end + 1], above[start : end + 1], below[start : end + 1]
    return misfit / (2 * len(values))


def _hull(x: np.ndarray, y: np.ndarray, convex: bool) -> np.ndarray:
    """Indices of the corners of the greatest convex minorant, or of the least concave majorant."""
    widths = np.diff(x)
    return isotonic_regression(np.diff(y) / widths, weights=widths, increasing=convex).blocks


def _fit_mixture(points: np.ndarray, counts: np.ndarray, n_components: int) -> np.ndarray | None:
    """Rows of weights, means and standard deviations by expectation-maximisation; None if a component collapses."""
    mixture = np.tile([[1 / n_components], [0.5], [START_SPREAD]], n_components)
    mixture[1, [0, -1]] = -0.5, 1
    log_likelihood = -np.inf
    for _ in range(MAX_STEPS):
        log_densities = _log_densities(points, mixture)
        peaks = log_densities.max(axis=0)
        densities = np.exp(log_densities - peaks)
        totals = densities.sum(axis=0)
        previous, log_likelihood = log_likelihood, counts @ (peaks + np.log(totals))
        if log_likelihood - previous <= MIN_GAIN:
            break
        memberships = densities * (counts / totals)
        sizes = memberships.sum(axis=1)
        if not sizes.all():
            return None
        means = memberships @ points / sizes
        variances = memberships @ points**2 / sizes - means**2
        if variances.min() < MIN_SPREAD**2:
            return None
        mixture = np.array([sizes / sizes.sum(), means, np.sqrt(variances)])
    return mixture


def _log_densities(points: np.ndarray, mixture: np.ndarray) -> np.ndarray:
    """Components × points, weighted, up to a constant."""
    weights, means, spreads = mixture[:, :, None]
    return np.log(weights / spreads) - ((points - means) / spreads) ** 2 / 2
