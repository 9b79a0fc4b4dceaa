"""Intervals and paired tests that count independent sources of data, not pairs.

Every estimate is the mean of the groups' means. Its standard error is a jackknife's: leave out one source with all
its pairs, and see how far the estimate moves. With groups as the sources, that is the t test on the groups' means.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components
from scipy.special import stdtr, stdtrit
from statsmodels.stats.multitest import multipletests

from celltransfer.evaluate.statistics import differences, win_rates

LEVEL = 0.95
FEWEST_SOURCES = 3


@dataclass(frozen=True)
class Sources:
    """The sets of pairs that are left out in turn."""

    kind: Literal["group", "unit"]
    members: np.ndarray  # sources × pairs, boolean

    def __len__(self) -> int:
        return len(self.members)

    @property
    def enough(self) -> bool:
        return len(self) >= FEWEST_SOURCES


def find_sources(pairs: pd.DataFrame) -> Sources:
    """The independent sources behind pairs that have a `group` and a list of `units`.

    Groups are the sources, merged wherever they share a unit. If that leaves too few, the units are, which supports
    a narrower claim: about further animals or patients of the same groups.
    """
    in_group = _memberships([group] for group in pairs["group"])
    # A pair that names no unit is its own.
    in_unit = _memberships(units or [(name,)] for name, units in pairs["units"].items())
    links = np.vstack([in_group, in_unit])
    n_blocks, blocks = connected_components(links.T @ links, directed=False)
    if n_blocks >= FEWEST_SOURCES:
        return Sources("group", blocks == np.arange(n_blocks)[:, None])

    # A unit behind every pair, such as a common reference, cannot be left out: the claim is conditional on it.
    in_unit = np.unique(in_unit[~in_unit.all(axis=1)], axis=0)
    # Nor is a unit independent when all its pairs also share a larger one, like the sections of one animal.
    within = ~(in_unit @ ~in_unit.T)
    return Sources("unit", in_unit[within.sum(axis=1) == 1])


def _memberships(names_by_pair: Iterable[Iterable[object]]) -> np.ndarray:
    """Names × pairs."""
    sets = [set(names) for names in names_by_pair]
    return np.array([[name in names for names in sets] for name in set().union(*sets)])


def estimate(values: pd.DataFrame, pairs: pd.DataFrame) -> pd.DataFrame:
    """Per column of a pairs × entries table: `mean`, its interval `low` to `high`, and the `p` that it is not 0.

    Each column uses the pairs on which it has a value. With too few sources, there is only the mean.
    """
    results = np.full((values.shape[1], 4), np.nan)
    present = values.notna().to_numpy()
    for pattern in np.unique(present, axis=1).T:
        columns = (pattern == present.T).all(axis=1)
        if pattern.any():
            results[columns] = _jackknife(values.to_numpy()[pattern][:, columns], pairs.loc[values.index[pattern]])
    return pd.DataFrame(results, values.columns, ["mean", "low", "high", "p"])


def _jackknife(values: np.ndarray, pairs: pd.DataFrame) -> np.ndarray:
    groups, _ = pd.factorize(pairs["group"])

    def balanced_mean(kept: np.ndarray) -> np.ndarray:
        return np.average(values[kept], axis=0, weights=1 / np.bincount(groups[kept])[groups[kept]])

    mean = balanced_mean(np.ones(len(values), bool))
    sources = find_sources(pairs)
    if not sources.enough:
        return np.column_stack([mean, np.full((len(mean), 3), np.nan)])
    freedom = len(sources) - 1
    error = np.sqrt(freedom * np.var([balanced_mean(~members) for members in sources.members], axis=0))
    margin = stdtrit(freedom, (1 + LEVEL) / 2) * error
    with np.errstate(divide="ignore", invalid="ignore"):
        p = np.where(mean == 0, 1, 2 * stdtr(freedom, -np.abs(mean) / error))
    return np.column_stack([mean, mean - margin, mean + margin, p])


def compare(means: pd.DataFrame, baseline: str, pairs: pd.DataFrame) -> pd.DataFrame:
    """Each other entry against the baseline, on the pairs where both have a score.

    Adds to `estimate` of the differences: `p_holm` (corrected for all these comparisons), `wins`, `ties`, `losses`
    and `win_rate`.
    """
    gaps = differences(means, baseline)
    table = estimate(gaps, pairs).assign(p_holm=np.nan)
    tested = table["p"].notna()
    if tested.any():
        table.loc[tested, "p_holm"] = multipletests(table.loc[tested, "p"], method="holm")[1]
    return table.assign(wins=gaps.gt(0).sum(), ties=gaps.eq(0).sum(), losses=gaps.lt(0).sum(), win_rate=win_rates(gaps))
