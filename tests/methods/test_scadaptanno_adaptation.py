"""The graph, the network and the adaptation, against dense forms of the paper's equations."""

import numpy as np
import pytest
import torch
from scipy.sparse import csr_matrix
from scipy.spatial.distance import cdist
from torch.nn.functional import cosine_similarity, cross_entropy, normalize
from torch.profiler import profile

from celltransfer.methods.adam import Adam
from celltransfer.methods.contract import Context
from celltransfer.methods.scadaptanno import Options, adaptation, losses
from celltransfer.methods.scadaptanno.adaptation import Target, adapt, keep_within_budget, schedule
from celltransfer.methods.scadaptanno.graph import CellGraph, cell_graph, connectivities
from celltransfer.methods.scadaptanno.network import SELF_LOOP, Edges, Network
from celltransfer.methods.scadaptanno.source import train_network

CONTEXT = Context()


def patient(sizes, seed):
    """A graph of separate types in three dimensions, and its labels."""
    labels = np.repeat(np.arange(len(sizes)), sizes)
    noise = np.random.default_rng(seed).normal(0, 0.15, (len(labels), 3))
    features = (np.eye(3)[labels] + noise).astype(np.float32)
    return CellGraph(features, connectivities(features, 15, seed)), labels


@pytest.fixture(scope="module")
def source_weights():
    return train_network(*patient([60, 60, 20], seed=0), 3, 150, CONTEXT).arrays()


@pytest.fixture
def network(source_weights):
    return Network(source_weights, "cpu")


@pytest.fixture
def target(network):
    return Target(patient([50, 40, 4], seed=1)[0], network, Options(), CONTEXT)


def test_edge_weights_are_umaps_fuzzy_union():
    from scipy.optimize import brentq

    points = np.random.default_rng(0).normal(size=(60, 5))
    directed = np.zeros((60, 60))
    for row, distances in zip(directed, cdist(points, points), strict=True):
        others = np.argsort(distances)[1:15]
        beyond = distances[others] - distances[others[0]]
        bandwidth = brentq(lambda width, beyond=beyond: np.exp(-beyond / width).sum() - np.log2(15), 1e-3, 1e3)
        row[others] = np.exp(-beyond / bandwidth)

    expected = 1 - (1 - directed) * (1 - directed.T)
    np.testing.assert_allclose(connectivities(points, 15, 0).toarray(), expected, atol=1e-4)


def test_the_two_graphs_are_mixed_by_their_weight():
    rng = np.random.default_rng(0)
    features = rng.normal(size=(160, 4)).astype(np.float32)
    counts, members = csr_matrix(rng.poisson(2, (160, 80)).astype(np.float32)), csr_matrix(rng.random((20, 80)) < 0.2)

    expression, function, fused = (
        cell_graph(features, counts, members, Options(expression_weight=share), 0).adjacency.toarray()
        for share in (1, 0, 0.6)
    )

    assert ((expression > 0) & (function > 0)).sum() < (function > 0).sum() / 2
    np.testing.assert_allclose(fused, 0.6 * expression + 0.4 * function, atol=1e-6)


def test_sparse_propagation_has_the_values_and_gradients_of_a_dense_one():
    graph, _ = patient([20, 15, 5], seed=0)
    edges = Edges(graph.adjacency, "cpu")
    generator = torch.Generator().manual_seed(0)
    cuts = torch.rand(edges.n_links, generator=generator, requires_grad=True)
    values = torch.tensor(graph.features, requires_grad=True)
    probe = torch.randn(values.shape, generator=generator)

    ours = edges.propagate(edges.normalise(edges.weights * (1 - edges.per_entry(cuts))), values)

    adjacency = torch.tensor(graph.adjacency.toarray())
    upper = torch.zeros_like(adjacency).masked_scatter(adjacency.triu() > 0, cuts)
    refined = adjacency * (1 - upper - upper.T) + SELF_LOOP * torch.eye(len(adjacency))
    scale = refined.sum(dim=1).rsqrt()
    dense = scale[:, None] * refined * scale @ values
    torch.testing.assert_close(ours, dense)
    torch.testing.assert_close(*(torch.autograd.grad((probe * form).sum(), [cuts, values]) for form in (ours, dense)))


def test_adam_takes_torchs_steps():
    ours, theirs = (torch.linspace(-1, 2, 6).reshape(2, 3).requires_grad_() for _ in range(2))
    optimiser, official = Adam([ours], 0.1, 0.01), torch.optim.Adam([theirs], 0.1, weight_decay=0.01)
    for _ in range(5):
        optimiser.minimise(ours.T.cumsum(0).square().sum())
        official.zero_grad()
        theirs.T.cumsum(0).square().sum().backward()
        official.step()
    torch.testing.assert_close(ours, theirs)


@pytest.mark.parametrize("threshold", [0.6, 1.0])
def test_graph_loss_equals_its_cell_by_cell_form(threshold):
    generator = torch.Generator().manual_seed(0)
    cells, bank, logits, banked = (torch.randn(30, width, generator=generator) for width in (6, 6, 3, 3))
    unit = normalize(bank)
    positives = losses.positive_means(cells, unit, torch.randperm(30, generator=generator))

    loss = losses.graph_loss(cells, logits, positives, losses.negative_means(unit, banked), threshold)

    cosines = cosine_similarity(cells[:, None], bank[None], dim=2)
    confidence, predicted = logits.softmax(dim=1).max(dim=1)
    confident = confidence > threshold
    expected = -confidence[confident].log().mean() if confident.any() else 0
    for cell, row in enumerate(cosines):
        nearest = row[torch.arange(30) != cell].topk(losses.POSITIVES).values
        unlike = row[banked.argmax(dim=1) != predicted[cell]]
        expected += (losses.NEGATIVE_WEIGHT * unlike.mean() - losses.POSITIVE_WEIGHT * nearest.mean()) / 30
    torch.testing.assert_close(loss, expected)


def test_model_loss_weighs_cells_by_their_prototype_and_mixes_in_the_contrast():
    cells = torch.tensor([[1.0, 0], [1, 1], [0, 2], [1, -1]])
    logits = torch.tensor([[2.0, 0], [1, 0], [0, 1], [3, 0]])
    labels, centres = torch.tensor([0, 0, 1, 1]), torch.eye(2)

    fit = torch.tensor([1, 0.5**0.5, 1, 0])  # the last cell points away from its prototype
    classification = fit @ cross_entropy(logits, labels, reduction="none") / fit.sum()
    contrast = cross_entropy(normalize(cells) / losses.TEMPERATURE, labels)
    torch.testing.assert_close(
        losses.model_loss(cells, logits, labels, centres, 0.2), 0.8 * classification + 0.2 * contrast
    )


def test_prototypes_use_confident_cells_unless_a_type_has_none():
    cells = torch.tensor([[2.0, 0], [0, 5], [0, 3]])
    probabilities = torch.tensor([[0.95, 0.05, 0], [0.6, 0.4, 0], [0.4, 0.6, 0]])
    expected = torch.tensor([[1.0, 0], [0, 1], [0, 0]])
    torch.testing.assert_close(losses.prototypes(cells, probabilities, 0.9), expected)


def test_banks_start_from_the_source_model_and_momentum_weighs_the_new_value(target, network):
    start = target.predict()
    torch.testing.assert_close((target.representation_bank, target.prediction_bank), start)
    optimiser = Adam(network.parameters.values(), 0.05)
    target.adapt_model(optimiser)
    new = target.predict()

    target.adapt_model(optimiser)

    assert (new[1] - start[1]).abs().max() > 0.01
    torch.testing.assert_close(target.representation_bank, 0.1 * start[0] + 0.9 * new[0])
    torch.testing.assert_close(target.prediction_bank, 0.1 * start[1] + 0.9 * new[1])


def test_graph_steps_keep_moving_features_and_edges_but_not_the_network(target, network, source_weights):
    original = target.edges.weights.clone()
    for _ in range(40):
        before = target.feature_shifts.detach().clone(), target.edge_cuts.detach().clone()
        target.adapt_graph()
        assert not torch.equal(target.feature_shifts, before[0])
        assert not torch.equal(target.edge_cuts, before[1])

    np.testing.assert_equal(network.arrays(), source_weights)
    assert torch.equal(target.edges.weights, original)
    assert target.edge_cuts.mean() <= adaptation.EDGE_BUDGET
    kept = target.votes.to_dense() / target.edges.matrix(original).to_dense()
    kept = kept.fill_diagonal_(1).nan_to_num(1)
    assert 0 <= kept.min() < 0.9
    assert kept.max() == 1
    assert torch.equal(kept, kept.T)


def test_cuts_over_the_budget_are_shifted_down_and_others_only_clipped():
    over, under = torch.tensor([1.2, 0.8, 0.1, 0.1, 0]), torch.tensor([0.5, -0.3, 0.1, 0.1, 0])
    keep_within_budget(over)
    keep_within_budget(under)
    torch.testing.assert_close(over, torch.tensor([0.7, 0.3, 0, 0, 0]), atol=1e-3, rtol=0)
    assert torch.equal(under, torch.tensor([0.5, 0, 0.1, 0.1, 0]))


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ({}, "mmmmGmmmmG"),
        ({"loop": False}, "mmmmmmmmGG"),
        ({"graph_adaptation": False}, "mmmmmmmm"),
        ({"model_adaptation": False}, "GG"),
        ({"model_adaptation": False, "graph_adaptation": False}, ""),
    ],
)
def test_ablations_drop_or_reorder_steps(change, expected):
    assert "".join("mG"[on_graph] for _, on_graph in schedule(Options(epochs=10, **change))) == expected


def test_a_type_with_fewer_cells_than_neighbours_wins_its_votes_only_if_they_are_weighted(network):
    graph, labels = patient([50, 40, 4], seed=1)
    for weighted in (True, False):
        target = Target(graph, network, Options(weighted_votes=weighted), CONTEXT)
        winners = (target.votes @ target.prediction_bank).argmax(dim=1).numpy()
        assert ((winners == labels)[labels == 2] == weighted).all()


def test_adaptation_keeps_a_rare_type_and_invents_no_absent_one(source_weights):
    for sizes in ([50, 40, 4], [50, 40, 0]):
        graph, labels = patient(sizes, seed=1)
        (target,) = adapt(Network(source_weights, "cpu"), [graph], Options(epochs=200), CONTEXT)
        assert (target.predict()[1].argmax(dim=1).numpy() == labels).all()


def test_steps_form_no_cell_by_cell_matrix_and_ask_for_no_value(network, monkeypatch):
    """Asking for a value, or for a size that depends on values, would make every step wait for a GPU."""
    monkeypatch.setattr(adaptation, "SEARCH_POOL", 32)
    target = Target(patient([100, 100, 11], seed=0)[0], network, Options(), CONTEXT)
    monkeypatch.setattr(Adam, "step", lambda *_: None)  # its CPU kernel reads the step count; the GPU's does not

    with profile(profile_memory=True) as trace:
        target.adapt_model(Adam(network.parameters.values(), 0.1))
        target.adapt_graph()

    assert 0 < max(event.self_cpu_memory_usage for event in trace.events()) < 211 * 211 * 4
    assert not {event.name for event in trace.events()} & {"aten::item", "aten::nonzero", "aten::_unique2"}
