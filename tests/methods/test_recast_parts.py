import numpy as np
import pytest
from scipy.sparse import csr_matrix
from scipy.spatial.distance import cdist
from scipy.special import softmax
from sklearn.linear_model import LogisticRegression

from celltransfer.methods.recast.classifier import fit_logistic
from celltransfer.methods.recast.features import marker_genes, proportions
from celltransfer.methods.recast.mixture import mixture_shares
from celltransfer.methods.recast.platform import log_efficiencies, platform_gap, recast_cells
from celltransfer.methods.recast.structure import nearest_of


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def counts(rates, rng):
    return csr_matrix(rng.poisson(rates).astype(np.float32))


def test_logistic_regression_agrees_with_scikit_learn(rng):
    labels = np.repeat([0, 1, 2], [200, 50, 10])
    features = (rng.normal(size=(3, 8))[labels] + 2 * rng.normal(size=(260, 8)) + 5).astype(np.float32)
    penalty = 0.05
    slopes, intercepts = fit_logistic(features, labels, penalty)
    between_types = np.var([features[labels == label].mean(axis=0) for label in range(3)], axis=0).sum()
    peer = LogisticRegression(C=1 / (penalty * between_types * 260), class_weight="balanced", max_iter=1000)
    expected = peer.fit(features, labels).predict_proba(features)
    np.testing.assert_allclose(softmax(features @ slopes + intercepts, axis=1), expected, atol=0.02)


@pytest.mark.parametrize("spread", [0, 0.4, 0.8])
def test_the_gap_measures_efficiencies_and_not_composition(rng, spread):
    profiles, labels = rng.lognormal(1, 0.8, (4, 500)), np.arange(800) % 4
    lopsided = rng.choice(4, 800, p=[0.85, 0.15, 0, 0])
    query = counts(profiles[lopsided] * rng.lognormal(0, spread, 500), rng)
    efficiencies = log_efficiencies(counts(profiles[labels], rng), labels, query)
    assert platform_gap(efficiencies) == pytest.approx(spread, abs=0.15)


def test_recast_cells_are_balanced_and_as_deep_as_the_query(rng):
    labels = np.repeat([0, 1], [99, 1])
    reference, query = (counts(np.full((100, 40), rate), rng).toarray() for rate in (100, 2))
    cells, types = recast_cells(reference, labels, query, 0.8, 1000, rng)
    assert list(np.bincount(types)) == [500, 500]
    assert cells.sum() / 1000 == pytest.approx(80, rel=0.05)


def test_mixture_recovers_known_shares(rng):
    profiles, shares = proportions(rng.lognormal(0, 2, (3, 200))), rng.dirichlet(np.ones(3), 1000)
    found = mixture_shares((1000 * shares @ profiles).astype(np.float32), profiles, steps=100)
    np.testing.assert_allclose(found, shares, atol=0.01)


def test_markers_serve_every_type_and_are_seen_in_the_query(rng):
    labels, rates = np.repeat([0, 1, 2], [300, 300, 20]), np.ones((3, 100))
    rates[0, :30], rates[1, 30:35], rates[2, 35:40] = 20, 6, 6
    query = counts(np.ones((50, 100)) * (np.arange(100) >= 10), rng)
    chosen = marker_genes(counts(rates[labels], rng), labels, query, 20)
    assert len(chosen) == 20
    assert chosen.min() >= 10
    assert np.histogram(chosen, [10, 30, 35, 40])[0].min() >= 3


def test_nearest_landmark(rng):
    landmarks, points = rng.normal(size=(300, 5)), rng.normal(size=(1000, 5))
    np.testing.assert_array_equal(nearest_of(landmarks, points), cdist(points, landmarks).argmin(axis=1))
