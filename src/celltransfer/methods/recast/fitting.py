"""Fitting recast to a sample of the query, and extending the fit to its other cells."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_matrix

from celltransfer.io.cells import Reference
from celltransfer.methods.preprocessing import sample_rows
from celltransfer.methods.recast.classifier import Classifier, train_classifier
from celltransfer.methods.recast.features import dispersed_genes, marker_genes, proportions
from celltransfer.methods.recast.mixture import learn_profiles, mixture_shares, restraint
from celltransfer.methods.recast.novelty import novelty_scores
from celltransfer.methods.recast.options import Options
from celltransfer.methods.recast.platform import platform_gap
from celltransfer.methods.recast.structure import Structure, blend, nearest_of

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
class Extension:
    """Annotates cells outside the sample. Each borrows the neighbourhood of its nearest landmark in the sample."""

    markers: np.ndarray
    classifier: Classifier
    variable: np.ndarray
    profiles: np.ndarray
    structure: Structure
    judge: Judge
    landmarks: np.ndarray  # landmarks × components
    around: np.ndarray  # per landmark
    novelty: np.ndarray  # per landmark

    def __call__(self, shared: csr_matrix, measured: csr_matrix) -> tuple[np.ndarray, np.ndarray]:
        """Probabilities and novelty."""
        measured = _columns(measured, self.variable)
        own = np.hstack([self.classifier(_columns(shared, self.markers)), mixture_shares(measured, self.profiles)])
        nearest = nearest_of(self.landmarks, self.structure.embed(measured))
        return self.judge(own, self.around[nearest]), self.novelty[nearest]


def fit(
    reference: Reference, shared: csr_matrix, measured: csr_matrix, options: Options, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, Extension]:
    """Probabilities and novelty of some query cells, given on the shared genes and on all that were measured."""
    n_types = len(reference.types)
    taken = _stratified(reference.labels, np.full(n_types, np.clip(REFERENCE_CELLS // n_types, *CELLS_PER_TYPE)), rng)
    known, labels = reference.counts[taken], reference.labels[taken]
    markers = marker_genes(known, labels, shared, MARKER_GENES)
    variable = dispersed_genes(measured, STRUCTURE_GENES)
    known_markers, query_markers = _columns(known, markers), _columns(shared, markers)
    measured = _columns(measured, variable)

    structure = Structure.fit(measured, rng)
    gap = platform_gap(known_markers, labels, query_markers)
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
    shares = mixture_shares(measured, profiles)
    around = np.hstack([votes_around, structure.surroundings(shares, weight)])
    judge = Judge(
        neighbour_weight=weight, gap=gap, mixture_weight=trust * options.mixture, restraint=restraint(smoothed, shares)
    )
    probabilities = judge(np.hstack([votes, shares]), around)

    genes = np.union1d(markers, dispersed_genes(shared, NOVELTY_GENES))
    novelty = novelty_scores(_columns(known, genes), labels, _columns(shared, genes), smoothed, structure, rng)

    # By the root of a type's size, so that rare types have landmarks too.
    called = probabilities.argmax(axis=1)
    chosen = _stratified(called, np.ceil(LANDMARKS * proportions(np.sqrt(np.bincount(called)))).astype(int), rng)
    extension = Extension(
        markers=markers, classifier=classifier, variable=variable, profiles=profiles, structure=structure, judge=judge,
        landmarks=structure.points[chosen], around=around[chosen], novelty=novelty[chosen],
    )  # fmt: skip
    return probabilities, novelty, extension


def _stratified(labels: np.ndarray, limits: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Row numbers: of each label, up to its limit."""
    members = [np.flatnonzero(labels == label) for label in range(len(limits))]
    return np.concatenate(
        [rows[sample_rows(len(rows), limit, rng)] for rows, limit in zip(members, limits, strict=True)]
    )


def _columns(matrix: csr_matrix, columns: np.ndarray) -> csr_matrix:
    return matrix if len(columns) == matrix.shape[1] else matrix[:, columns]
