"""Fitting recast to a sample of the query, and extending the fit to its other cells."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.sparse import csr_matrix

from celltransfer.io.cells import Reference
from celltransfer.methods.preprocessing import group_means, sample_rows
from celltransfer.methods.recast.classifier import Classifier, train_classifier
from celltransfer.methods.recast.features import dispersed_genes, marker_genes, proportions
from celltransfer.methods.recast.mixture import learn_profiles, mixture_shares, restraint
from celltransfer.methods.recast.novelty import novelty_scores
from celltransfer.methods.recast.options import Options
from celltransfer.methods.recast.platform import log_efficiencies, platform_gap, with_efficiencies
from celltransfer.methods.recast.structure import Structure, blend, k_means, nearest_of

MARKER_GENES = 2000
STRUCTURE_GENES = 3000
NOVELTY_GENES = 1500  # besides the markers: what sets a novel type apart is no marker in the reference
REFERENCE_CELLS = 12_000
CELLS_PER_TYPE = (100, 600)  # the least and the most that a large type is cut to
HALF_TRUSTED_CELLS = 40  # a query of this size has half the say that a large one has
MOST_TRUST = 0.95  # the rest keeps in view the markers of types that the query lacks
NEIGHBOUR_WEIGHT = 0.6
MIXTURE_POWER = 2  # at a gap of 1
SMALL_GAP = 0.4  # below it, smoothed votes are too modest
SHARPENING = 0.5  # the power that is added to them at a gap of 0
LANDMARKS = 1000
CELLS_PER_LANDMARK = 10


@dataclass(frozen=True, kw_only=True)
class Judge:
    """Turns a cell's own evidence, and that of the cells that resemble it, into probabilities."""

    neighbour_weight: float
    gap: float
    mixture_weight: float
    restraint: np.ndarray

    def __call__(self, own: np.ndarray, around: np.ndarray) -> np.ndarray:
        """Both are cells × 2 types: the classifier's votes, then the mixture's shares."""
        votes, shares = np.hsplit(blend(own, around, self.neighbour_weight), 2)
        votes **= 1 + SHARPENING * max(0, 1 - self.gap / SMALL_GAP)
        # The further the query is from the reference, the more its own profiles know better.
        return proportions(votes * (shares * self.restraint) ** (MIXTURE_POWER * self.gap * self.mixture_weight))


@dataclass(frozen=True, kw_only=True)
class Fit:
    """The answer for the sampled cells, and what it takes to annotate the others."""

    probabilities: np.ndarray
    novelty: np.ndarray
    around: np.ndarray  # see Judge
    markers: np.ndarray
    classifier: Classifier
    variable: np.ndarray
    profiles: np.ndarray
    structure: Structure
    judge: Judge

    def extend(self, shared: csr_matrix, measured: csr_matrix) -> tuple[np.ndarray, np.ndarray]:
        """Probabilities and novelty of further cells. Each borrows the neighbourhood of its nearest landmark."""
        measured = _columns(measured, self.variable)
        votes = self.classifier(_columns(shared, self.markers))
        own = np.hstack([votes, mixture_shares(measured.toarray(), self.profiles)])
        points, around, novelty = self._landmarks
        nearest = nearest_of(points, self.structure.embed(measured))
        return self.judge(own, around[nearest]), novelty[nearest, 0]

    @cached_property
    def _landmarks(self) -> list[np.ndarray]:
        """The mean position, neighbourhood and novelty of small clusters of the sample."""
        # Started by the root of a type's size, so that rare types have landmarks too.
        called = self.probabilities.argmax(axis=1)
        limits = np.ceil(min(LANDMARKS, len(called) / CELLS_PER_LANDMARK) * proportions(np.sqrt(np.bincount(called))))
        points = self.structure.points
        clusters = k_means(points, _stratified(called, limits.astype(int), np.random.default_rng(0)))
        return [
            group_means(part, clusters, clusters.max() + 1) for part in (points, self.around, self.novelty[:, None])
        ]


def fit(
    reference: Reference, shared: csr_matrix, measured: csr_matrix, options: Options, rng: np.random.Generator
) -> Fit:
    """Annotate some query cells, given on the shared genes and on all that were measured."""
    n_types = len(reference.types)
    taken = _stratified(reference.labels, np.full(n_types, np.clip(REFERENCE_CELLS // n_types, *CELLS_PER_TYPE)), rng)
    known, labels = reference.counts[taken], reference.labels[taken]
    markers = marker_genes(known, labels, shared, MARKER_GENES)
    variable = dispersed_genes(measured, STRUCTURE_GENES)
    known_markers, query_markers = _columns(known, markers), _columns(shared, markers)
    measured = _columns(measured, variable)

    structure = Structure.fit(measured, rng)
    efficiencies = log_efficiencies(known_markers, labels, query_markers)
    gap = platform_gap(efficiencies)
    if options.efficiencies:
        known_markers = with_efficiencies(known_markers, efficiencies)
    trust = shared.shape[0] / (shared.shape[0] + HALF_TRUSTED_CELLS)
    classifier = train_classifier(
        known_markers, labels, query_markers, structure.graph,
        gap=gap, trust=MOST_TRUST * trust * options.query_directions, simulate=options.simulation, rng=rng,
    )  # fmt: skip

    weight = NEIGHBOUR_WEIGHT * trust * options.smoothing
    votes = classifier(query_markers)
    votes_around = structure.surroundings(votes, weight)
    smoothed = blend(votes, votes_around, weight)
    profiles = learn_profiles(measured, smoothed)
    shares = mixture_shares(measured.toarray(), profiles)
    around = np.hstack([votes_around, structure.surroundings(shares, weight)])
    judge = Judge(
        neighbour_weight=weight, gap=gap, mixture_weight=trust * options.mixture, restraint=restraint(smoothed, shares)
    )
    probabilities = judge(np.hstack([votes, shares]), around)

    genes = np.union1d(markers, dispersed_genes(shared, NOVELTY_GENES))
    novelty = novelty_scores(_columns(known, genes), labels, _columns(shared, genes), smoothed, structure, rng)

    return Fit(
        probabilities=probabilities, novelty=novelty, around=around, markers=markers, classifier=classifier,
        variable=variable, profiles=profiles, structure=structure, judge=judge,
    )  # fmt: skip


def _stratified(labels: np.ndarray, limits: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Row numbers: of each label, up to its limit."""
    members = [np.flatnonzero(labels == label) for label in range(len(limits))]
    return np.concatenate(
        [rows[sample_rows(len(rows), limit, rng)] for rows, limit in zip(members, limits, strict=True)]
    )


def _columns(matrix: csr_matrix, columns: np.ndarray) -> csr_matrix:
    return matrix if len(columns) == matrix.shape[1] else matrix[:, columns]
