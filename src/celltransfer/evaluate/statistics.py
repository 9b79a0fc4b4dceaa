"""From one row per run to one score per pair and method, and on to ranks and win rates.

The tables of scores here have the columns `pair`, `entry` (a method, or one variant of it), `status` and the metrics.
"""

import numpy as np
import pandas as pd

FAILED = ("failed", "timeout")
TIE = 1e-9  # scores closer than this differ only by rounding


def with_failures(scores: pd.DataFrame, metric: str) -> pd.DataFrame:
    """The scores, where a run that failed has 0 for this metric: it labelled no cell.

    A run that was skipped still has no score, and neither has any run on a pair without true types.
    """
    scored = scores.groupby("pair")[metric].transform("count") > 0
    return scores.assign(**{metric: scores[metric].mask(scores["status"].isin(FAILED) & scored, 0)})


def pair_means(scores: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Pairs × entries: the mean over seeds of a metric on which higher is better, with failures as 0."""
    return seed_means(with_failures(scores, metric), metric)


def seed_means(scores: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Pairs × entries: the mean over the seeds that have a value."""
    return _over_seeds(scores, metric, "mean")


def seed_deviations(scores: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Pairs × entries: the sample standard deviation over the seeds that finished; NaN if fewer than two did."""
    return _over_seeds(scores, metric, "std")


def _over_seeds(scores: pd.DataFrame, metric: str, summary: str) -> pd.DataFrame:
    table = scores.groupby(["pair", "entry"])[metric].agg(summary).unstack()
    return table.reindex(index=scores["pair"].unique(), columns=scores["entry"].unique())


def group_means(means: pd.DataFrame, groups: pd.Series) -> pd.DataFrame:
    """Groups × entries: the mean over each group's pairs; NaN unless the entry has a score on all of them."""
    labels = groups.loc[means.index]
    return means.groupby(labels, sort=False).mean().where(means.notna().groupby(labels, sort=False).all())


def rank_scores(means: pd.DataFrame) -> pd.DataFrame:
    """Pairs × entries: k for the best of k entries, down to 1. Ties share their mean rank; no score ranks last."""
    return (means / TIE).round().rank(axis=1, na_option="top")


def differences(means: pd.DataFrame, baseline: str) -> pd.DataFrame:
    """Pairs × the other entries: each one's score less the baseline's."""
    gaps = means.drop(columns=baseline).sub(means[baseline], axis=0)
    return gaps.mask(gaps.abs() < TIE, 0)


def win_rates(gaps: pd.DataFrame) -> pd.Series:
    """The share of pairs on which each column's difference is positive. A tie counts as half a win."""
    return (np.sign(gaps).mean() + 1) / 2
