"""Behaviour of the re-implementations on awkward inputs, and their numerical parts against slower definitions."""

import numpy as np
import pytest
from anndata import AnnData
from scipy import integrate, optimize, stats
from scipy.sparse import csr_matrix
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import silhouette_samples

import celltransfer
from celltransfer.errors import InputError
from celltransfer.methods import preprocessing
from celltransfer.methods.rewritten import chetah, scclassify, sclearn, scmap, singlecellnet, spatialscope
from celltransfer.methods.rewritten.scclassify import cutoffs, hopach
from celltransfer.methods.rewritten.spatialscope import likelihood, mixture, smoothing

MODULES = {
    "scibet": None,
    "chetah": chetah,
    "scclassify": scclassify,
    "sclearn": sclearn,
    "scmap": scmap,
    "singlecellnet": singlecellnet,
    "spatialscope": spatialscope,
}

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def simulate(sizes, n_genes, seed):
    """Types that differ widely, and are the same for every seed."""
    rates = np.random.default_rng(0).gamma(0.3, 10, (len(sizes), n_genes)) + 0.05
    rng = np.random.default_rng(seed)
    labels = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    cells = AnnData(csr_matrix(rng.poisson(rates[labels]).astype(np.float32)))
    cells.var_names = [f"gene{gene}" for gene in range(n_genes)]
    cells.obs["cell_type"] = [f"type {label}" for label in labels]
    cells.obsm["spatial"] = rng.uniform(size=(len(labels), 2))
    return cells


def annotate(query, reference, method, **options):
    if method == "singlecellnet":
        options.setdefault("trees", 30)
    return celltransfer.annotate(query, reference, labels="cell_type", method=method, **options).cells


@pytest.mark.parametrize("method", MODULES)
def test_distinct_types_are_recovered_whatever_the_block_size(method, monkeypatch):
    reference, query = simulate([40] * 4, 120, seed=1), simulate([30] * 4, 120, seed=2)
    labels = annotate(query, reference, method)["label"].astype(str)
    assert (labels == query.obs["cell_type"]).mean() > 0.9
    if MODULES[method]:
        monkeypatch.setattr(MODULES[method], "row_blocks", lambda n_rows, *_: preprocessing.row_blocks(n_rows, 1, 17))
    assert annotate(query, reference, method)["label"].astype(str).equals(labels)


@pytest.mark.parametrize("method", MODULES)
@pytest.mark.parametrize(
    ("sizes", "n_queries"),
    [([20, 20], [1, 0]), ([20, 1], [15, 15]), ([1, 1], [60, 60]), ([12, 1, 2, 3, 12], [25] * 5)],
    ids=["one query cell", "a one-cell type", "two reference cells", "several tiny types"],
)
def test_tiny_references_give_a_row_for_each_cell(method, sizes, n_queries):
    reference, query = simulate(sizes, 30, seed=1), simulate(n_queries, 30, seed=2)
    cells = annotate(query, reference, method)
    assert cells.index.equals(query.obs_names)
    assert set(cells["label"]) <= {*reference.obs["cell_type"], "unassigned"}
    assert cells["confidence"].dropna().between(0, 1).all()


@pytest.mark.parametrize("method", MODULES)
def test_identical_cells_at_one_spot_are_no_obstacle(method):
    reference, query = simulate([12, 12, 12], 30, seed=1), simulate([40] * 3, 30, seed=2)
    for cells in (reference, query):
        cells.X = csr_matrix(np.tile(np.arange(30, dtype=np.float32), (cells.n_obs, 1)))
    query.obsm["spatial"][:] = 0
    assert annotate(query, reference, method)["label"].nunique() == 1


@pytest.mark.parametrize(
    ("method", "option"),
    [("chetah", {"threshold": -0.1}), ("singlecellnet", {"trees": 0}), ("spatialscope", {"min_counts": -1})],
)
def test_options_out_of_range_are_refused(method, option):
    with pytest.raises(InputError, match=next(iter(option))):
        annotate(simulate([5, 5], 30, seed=2), simulate([20, 20], 30, seed=1), method, **option)


def test_spatialscope_rejects_only_cells_under_min_counts():
    reference, query = simulate([20, 20], 30, seed=1), simulate([20, 20], 30, seed=2)
    totals = np.ravel(query.X.sum(axis=1))
    limit = int(np.median(totals))
    labels = annotate(query, reference, "spatialscope", min_counts=limit)["label"]
    assert np.array_equal(labels == "unassigned", totals < limit)
    assert (annotate(query, reference, "spatialscope", min_counts=10**6)["label"] == "unassigned").all()


def test_scmap_scan_overwrites_the_worst_slot(monkeypatch):
    monkeypatch.setattr(scmap, "REFERENCE_BLOCK", 16)
    rng = np.random.default_rng(0)
    cells, index = rng.integers(4, size=(20, 5)).astype(float), rng.integers(4, size=(70, 5)).astype(float)
    for similarities, found in zip(cells @ index.T, scmap.scan(cells, index)[0], strict=True):
        slots = list(range(10))
        for row in range(10, len(index)):
            if similarities[row] > similarities[slots].min():
                slots[similarities[slots].argmin()] = row
        assert found.tolist() == slots


def test_dip_has_its_known_extremes():
    assert cutoffs.dip(np.arange(100.0)) == pytest.approx(1 / 200)
    assert cutoffs.dip(np.r_[np.arange(500), 1e9 + np.arange(500)]) == pytest.approx(1 / 4, abs=1e-3)


def test_dip_test_holds_its_level():
    rng = np.random.default_rng(0)
    assert 3 <= sum(cutoffs.is_multimodal(rng.uniform(size=200)) for _ in range(1000)) <= 20


def test_cutoff_lies_between_two_modes_and_is_zero_for_one():
    rng = np.random.default_rng(0)
    low, high = rng.normal([[0.1], [0.7]], 0.08, (2, 3000))
    assert cutoffs.correlation_cutoff(np.r_[low, high], 2) == pytest.approx(0.4, abs=0.02)
    assert cutoffs.correlation_cutoff(high, 2) == 0


@pytest.mark.parametrize("n_types", [2, 3, 4, 7, 12, 25])
def test_hopach_splits_every_node_once_down_to_single_types(n_types):
    rng = np.random.default_rng(n_types)
    means = rng.gamma(1, size=(3, 40))[rng.integers(3, size=n_types)] + rng.gamma(0.5, size=(n_types, 40))
    reached = {tuple(range(n_types))}
    for children in hopach.build_tree(means):
        reached.remove(tuple(sorted(np.concatenate(children))))
        reached.update(children)
    assert reached == {(label,) for label in range(n_types)}


def test_silhouettes_equal_scikit_learns():
    distances = squareform(pdist(np.random.default_rng(0).normal(size=(9, 3))))
    groups = np.array([0, 0, 1, 2, 1, 1, 0, 3, 3])
    expected = silhouette_samples(distances, groups, metric="precomputed")
    np.testing.assert_allclose(hopach._silhouettes(distances, groups), expected)


@pytest.mark.parametrize("sigma", [0.1, 0.8, 2.0])
def test_likelihood_table_equals_the_integral(sigma):
    def noise(z):
        return stats.norm.pdf(z) if abs(z) < 3 else stats.norm.pdf(3) * (2 / 3 / (abs(z) - 7 / 3)) ** 2

    z = np.linspace(-30 / sigma, 20 / sigma, 4001)
    density, left_tail = np.array([noise(value) for value in z]), integrate.quad(noise, -np.inf, z[0])[0]
    mass = 2 * (integrate.quad(noise, 0, 3)[0] + integrate.quad(noise, 3, np.inf)[0])
    model = likelihood.Likelihood(sigma)
    for count, rate in [(0, 0.01), (0, 30), (1, 0.001), (7, 5), (100, 80), (100, 2)]:
        integral = integrate.trapezoid(stats.poisson.pmf(count, rate * np.exp(sigma * z)) * density, z)
        expected = -np.log((integral + (count == 0) * left_tail) / mass)
        assert model.costs(csr_matrix([[count]]), np.array([[rate]]))[0] == pytest.approx(expected, abs=0.01)


def test_mixture_weights_are_as_likely_as_a_general_optimisers():
    rng = np.random.default_rng(0)
    profiles, totals = rng.dirichlet(np.full(80, 0.4), 4), np.full(8, 300.0)
    rates = totals[:, None] * rng.dirichlet(np.full(4, 0.3), 8) @ profiles
    counts, model = csr_matrix(rng.poisson(rates * rng.lognormal(0, 0.5, rates.shape))), likelihood.Likelihood(0.5)
    for cell, weights in enumerate(mixture.fit_weights(counts, totals, profiles, model)):

        def cost(weights, cell=cell):
            return model.costs(counts[cell], totals[cell] * weights[None] @ profiles)[0]

        best = optimize.minimize(cost, np.full(4, 0.25), bounds=[(0, None)] * 4)
        assert weights.min() >= 0
        np.testing.assert_allclose(weights, best.x, atol=0.02)


def test_sigma_is_recovered():
    rng = np.random.default_rng(0)
    rates = rng.uniform(1, 10, (300, 100))
    counts = csr_matrix(rng.poisson(rates * rng.lognormal(0, 0.45, rates.shape)))
    assert likelihood.best_sigma(counts, rates, 0.5, likelihood.Likelihood) == pytest.approx(0.45, abs=0.02)


def test_radius_neighbours_equal_those_from_all_pairs_of_a_section():
    rng = np.random.default_rng(0)
    coordinates, sections = rng.uniform(size=(400, 2)), np.arange(400) % 2
    found = smoothing.radius_neighbours(coordinates, sections).toarray()
    distances = pdist(coordinates[::2], "cityblock")
    assert np.array_equal(found[::2, ::2], squareform(distances <= np.quantile(distances, 10 / 200)))
    assert not found[::2, 1::2].any()


@pytest.mark.parametrize(("own_lead", "expected"), [(9, 1), (11, 0), (np.inf, 0)])
def test_neighbours_overrule_a_lead_below_the_prior_weight(own_lead, expected):
    labels, neighbours = np.array([0, 1, 1]), csr_matrix(~np.eye(3, dtype=bool))
    smoothing.sweep(labels, np.array([[0, own_lead]] * 3), neighbours, np.array([0]))
    assert labels[0] == expected
