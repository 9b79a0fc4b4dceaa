from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from celltransfer.evaluate import statistics, uncertainty
from celltransfer.evaluate.agreement import agreement
from celltransfer.evaluate.board import Board, costs
from celltransfer.evaluate.scores import METRICS


def runs(*rows):
    """Each row is a pair, an entry, and an accuracy or the status of a run without one."""
    table = pd.DataFrame(rows, columns=["pair", "entry", "outcome"])
    value = pd.to_numeric(table["outcome"], errors="coerce")
    return table.assign(status=table["outcome"].where(value.isna(), "ok"), **dict.fromkeys(METRICS, value))


def pairs_of(groups, units=None):
    names = [f"p{index}" for index in range(len(groups))]
    return pd.DataFrame({"group": list(groups), "units": units or [[] for _ in names], "tuned_on": False}, names)


def test_failed_runs_score_zero_and_skipped_runs_have_no_score():
    scores = runs(
        ("p0", "a", 0.8), ("p0", "a", "timeout"), ("p0", "b", 0.6), ("p0", "b", "skipped"), ("p0", "c", "skipped")
    )
    means = statistics.pair_means(scores, "accuracy").loc["p0"]
    assert means.tolist() == pytest.approx([0.4, 0.6, np.nan], nan_ok=True)


def test_a_failure_on_an_unlabelled_pair_is_no_score():
    scores = runs(("p0", "a", "failed"), ("p0", "b", "ok"))
    assert statistics.pair_means(scores, "accuracy").isna().all(axis=None)
    assert Board.of(scores, pairs_of("g")) is None


def test_no_method_is_flattered_by_missing_the_hard_pair():
    easy = [("p0", "steady", 0.9), ("p0", "fragile", 0.95), ("p0", "absent", 0.99)]
    hard = [("p1", "steady", 0.3), ("p1", "fragile", "failed"), ("p1", "absent", "skipped")]
    table = Board.of(runs(*easy, *hard), pairs_of("gg")).leaderboard
    assert table.index.tolist() == ["steady", "fragile", "absent"]
    assert table["ranked"].tolist() == [True, True, False]
    assert table.loc["fragile", ["accuracy", "failed_runs"]].tolist() == [0.475, 1]
    assert np.isnan(table.loc["absent", "rank_score"])


def test_a_large_group_counts_once():
    rows = [(f"p{i}", entry, value) for i in range(30) for entry, value in (("a", 0.9), ("b", 0.8))]
    board = Board.of(runs(*rows, ("p30", "a", 0.2), ("p30", "b", 0.8)), pairs_of("m" * 30 + "x"))
    assert board.leaderboard["accuracy"].to_dict() == pytest.approx({"b": 0.8, "a": 0.55})
    assert board.leaderboard["by_pair"].idxmax() == "a"


def test_ranks_share_ties_and_put_missing_scores_last():
    means = pd.DataFrame([[0.1 + 0.2, 0.3, 0.9, np.nan]], columns=list("abcd"))
    assert statistics.rank_scores(means).iloc[0].tolist() == [2.5, 2.5, 4, 1]


def test_seed_spread_is_over_the_seeds_that_finished():
    scores = runs(("p0", "a", 0.5), ("p0", "a", 0.7), ("p0", "a", "failed"), ("p0", "b", 0.5))
    spread = statistics.seed_deviations(scores, "accuracy").loc["p0"]
    assert spread.tolist() == pytest.approx([np.std([0.5, 0.7], ddof=1), np.nan], nan_ok=True)


@pytest.mark.parametrize("seed", range(5))
def test_ranks_and_win_rates_add_up(seed):
    rng = np.random.default_rng(seed)
    means = pd.DataFrame(rng.integers(0, 4, (9, 5)) / 4, columns=list("abcde"))
    assert (statistics.rank_scores(means).sum(axis=1) == 15).all()
    rate = {name: statistics.win_rates(statistics.differences(means, name)) for name in "ab"}
    assert rate["a"]["b"] + rate["b"]["a"] == pytest.approx(1)


@pytest.mark.parametrize("seed", range(5))
def test_with_independent_groups_the_test_is_the_paired_t_test_on_their_means(seed):
    rng = np.random.default_rng(seed)
    pairs = pairs_of(np.repeat(list("vwxyz"), rng.integers(1, 9, 5)))
    means = pd.DataFrame(rng.random((len(pairs), 3)) + np.array([0, 0.5, 0.1]), pairs.index, list("abc"))
    table = uncertainty.compare(means, "a", pairs)
    by_group = means.groupby(pairs["group"]).mean()
    for name in "bc":
        expected = stats.ttest_rel(by_group[name], by_group["a"])
        found = table.loc[name, ["p", "low", "high"]].tolist()
        assert found == pytest.approx([expected.pvalue, *expected.confidence_interval()])
    smaller, larger = sorted(table["p"])
    assert sorted(table["p_holm"]) == pytest.approx(np.minimum([2 * smaller, max(2 * smaller, larger)], 1))


def test_more_sections_of_the_same_studies_add_no_certainty():
    few, many = pairs_of("xyz"), pairs_of("x" * 30 + "yz")
    before = uncertainty.estimate(pd.DataFrame({"a": [0.1, 0.2, 0.6]}, few.index), few)
    after = uncertainty.estimate(pd.DataFrame({"a": [0.1] * 30 + [0.2, 0.6]}, many.index), many)
    pd.testing.assert_frame_equal(before, after)


@pytest.mark.parametrize(
    ("groups", "units", "kind", "count"),
    [
        ("wxyz", [["1"], ["1"], ["2"], ["3"]], "group", 3),  # two groups share an animal
        ("g" * 12, [list(pair) for pair in permutations("1234", 2)], "unit", 4),  # every patient against every other
        ("gggg", [["mouse 1", "a"], ["mouse 1", "b"], ["mouse 2", "c"], ["mouse 2", "d"]], "unit", 2),
        ("ggg", [["reference", query] for query in "abc"], "unit", 3),
        ("ggg", [["mouse"]] * 3, "unit", 0),
    ],
)
def test_sources(groups, units, kind, count):
    sources = uncertainty.find_sources(pairs_of(groups, units))
    assert (sources.kind, len(sources)) == (kind, count)


def test_sections_of_one_animal_get_no_interval():
    pairs = pairs_of("g" * 12, [["mouse"]] * 12)
    means = pd.DataFrame({"a": np.linspace(0.5, 0.6, 12), "b": 0.9}, pairs.index)
    row = uncertainty.compare(means, "a", pairs).loc["b"]
    assert row[["low", "high", "p", "p_holm"]].isna().all()
    assert (row["mean"], row["wins"]) == pytest.approx((0.35, 12))


def test_identical_methods_do_not_differ():
    pairs = pairs_of("xyz")
    row = uncertainty.compare(pd.DataFrame({"a": 0.5, "b": 0.5}, pairs.index), "a", pairs).loc["b"]
    assert row[["mean", "p_holm", "ties", "win_rate"]].tolist() == [0, 1, 3, 0.5]


def test_pairs_that_share_patients_raise_few_false_alarms():
    # No method is better, but each patient favours one. A test that counts pairs takes that for evidence.
    rng, couples = np.random.default_rng(0), np.array(list(permutations(range(5), 2)))
    pairs = pairs_of("g" * len(couples), couples.tolist())
    gaps = rng.normal(size=(5, 2000))[couples].sum(axis=1) + rng.normal(size=(len(couples), 2000))
    assert (stats.ttest_1samp(gaps, 0).pvalue < 0.05).mean() > 0.3
    assert (uncertainty.estimate(pd.DataFrame(gaps, pairs.index), pairs)["p"] < 0.05).mean() < 0.06


def test_times_from_different_devices_stay_apart():
    scores = runs(("p0", "a", 0.5), ("p1", "a", 0.5), ("p2", "a", 0.5), ("p3", "a", "failed"))
    scores = scores.assign(device=["cpu", "cpu", "cuda", "cpu"], seconds=[10, 30, 1, 0.1], peak_mb=1, gpu_peak_mb=0)
    assert costs(scores)[["device", "seconds", "pairs"]].to_numpy().tolist() == [["cpu", 20, 2], ["cuda", 1, 1]]


def test_two_refusals_are_no_agreement():
    labels = pd.DataFrame({"a": ["T", "B", "unassigned", None], "b": ["T", "T", "unassigned", None]})
    assert agreement(labels).loc["a", "b"] == 0.25
