"""One task's methods side by side on the same pairs."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from celltransfer.evaluate.statistics import FAILED, pair_means, rank_scores, seed_deviations, seed_means
from celltransfer.evaluate.uncertainty import estimate

HEADLINE = "accuracy"
SECONDARY = ("accuracy_shared", "weighted_f1", "macro_f1", "kappa", "coverage")
# These have no worst value for a failed run to take, so they are means over the runs that have one.
DIAGNOSTIC = ("calibration_error", "novelty_auroc")


@dataclass(frozen=True)
class Board:
    """Scored pairs, and the entries that ran, or tried to, on any of them."""

    scores: pd.DataFrame  # the rows of scores.tsv, with `entry`
    pairs: pd.DataFrame  # by name: `group`, `units` and `tuned_on`

    @classmethod
    def of(cls, scores: pd.DataFrame, pairs: pd.DataFrame) -> "Board | None":
        """None if no run has a score."""
        pairs = pairs[pairs.index.isin(scores.loc[scores[HEADLINE].notna(), "pair"])]
        attempted = scores[scores["pair"].isin(pairs.index) & (scores["status"] != "skipped")]
        return cls(attempted, pairs) if len(pairs) else None

    def only(self, entries: Collection[str]) -> "Board | None":
        return Board.of(self.scores[self.scores["entry"].isin(entries)], self.pairs)

    def untuned(self) -> "Board | None":
        """Without the pairs that recast was developed on."""
        return Board.of(self.scores, self.pairs[~self.pairs["tuned_on"]])

    @property
    def entries(self) -> pd.Index:
        """Best first, and those that lack a pair last."""
        return self.leaderboard.index

    def means(self, metric: str) -> pd.DataFrame:
        return pair_means(self.scores, metric).reindex(index=self.pairs.index, columns=self.entries)

    def deviations(self, metric: str) -> pd.DataFrame:
        return seed_deviations(self.scores, metric).reindex(index=self.pairs.index, columns=self.entries)

    @cached_property
    def leaderboard(self) -> pd.DataFrame:
        """One row per entry. Only those with a score on every pair are `ranked`."""
        accuracy = pair_means(self.scores, HEADLINE)
        table = estimate(accuracy, self.pairs).drop(columns="p").rename(columns={"mean": HEADLINE})
        table[["low", "high"]] = table[["low", "high"]].clip(0, 1)
        table["by_pair"] = accuracy.mean()
        for metric in SECONDARY:
            table[metric] = self._balanced(pair_means(self.scores, metric))
        for metric in DIAGNOSTIC:
            means = seed_means(self.scores, metric)
            table[metric], table[f"{metric}_pairs"] = self._balanced(means), means.count()
        table["seed_deviation"] = seed_deviations(self.scores, HEADLINE).mean()
        table["pairs"] = accuracy.count()
        table["failed_runs"] = self.scores["status"].isin(FAILED).groupby(self.scores["entry"]).sum()
        table["ranked"] = table["pairs"] == len(self.pairs)
        table["rank_score"] = self._balanced(rank_scores(accuracy.loc[:, table["ranked"]]))
        return table.sort_values(["ranked", HEADLINE], ascending=False, kind="stable").rename_axis("entry")

    def _balanced(self, means: pd.DataFrame) -> pd.Series:
        return means.groupby(self.pairs["group"]).mean().mean()


def pair_costs(scores: pd.DataFrame) -> pd.DataFrame:
    """Per entry, device and pair: `seconds` and peak memory of the runs that finished. Devices are never pooled."""
    finished = scores[scores["status"] == "ok"].fillna({"device": "unknown"})
    by_pair = finished.groupby(["entry", "device", "pair"], sort=False, as_index=False)
    return by_pair.agg({"seconds": "mean", "peak_mb": "max", "gpu_peak_mb": "max"})


def costs(scores: pd.DataFrame) -> pd.DataFrame:
    """Per entry and device: the mean `seconds` per pair, the highest peaks, and how many `pairs` were timed."""
    by_device = pair_costs(scores).groupby(["entry", "device"], sort=False, as_index=False)
    table = by_device.agg({"seconds": "mean", "peak_mb": "max", "gpu_peak_mb": "max", "pair": "count"})
    return table.rename(columns={"pair": "pairs"})
