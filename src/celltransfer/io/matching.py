"""Finding the genes that two files share."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from math import ceil

import numpy as np
import pandas as pd

from celltransfer.errors import InputError, examples
from celltransfer.io.features import ENSEMBL_ID, INDEX, are_ids, gene_keys, symbols
from celltransfer.io.notes import Notes
from celltransfer.io.orthologs import Orthologs

# Fewer shared genes than this share of the shorter list are taken for chance, within these bounds.
SHARE_NEEDED = 0.15
FEWEST_GENES = 10
ALWAYS_ENOUGH_GENES = 500
SAMPLED_NAMES = 500


@dataclass(frozen=True)
class Match:
    """The shared genes, and for each gene of either file its position among them, or -1."""

    genes: np.ndarray
    reference: np.ndarray
    query: np.ndarray


@dataclass(frozen=True)
class _Attempt:
    """Both files' genes in one vocabulary."""

    reference: np.ndarray
    query: np.ndarray
    description: str

    @property
    def shared(self) -> set[str]:
        return set(self.reference).intersection(self.query) - {""}


def match_genes(reference: pd.DataFrame, query: pd.DataFrame, orthologs: Orthologs | None, notes: Notes) -> Match:
    """Match through whichever columns of names share most genes. Genes of the same name get the same position."""
    attempt = max(_attempts(reference, query, orthologs), key=lambda attempt: len(attempt.shared))
    keys = pd.Index(sorted(attempt.shared), dtype=object)
    in_reference, in_query = keys.get_indexer(attempt.reference), keys.get_indexer(attempt.query)
    names = symbols(reference)[first_at_each(in_reference)]
    if orthologs is None and are_ids(names):
        names = symbols(query)[first_at_each(in_query)]
    # Ordered by symbol, so that a file with ids gives the same run as one with symbols.
    positions, genes = distinct_genes(names)
    positions = np.append(positions, -1)
    notes.add(
        f"Genes: {len(genes):,} shared, of the reference's {len(reference):,} and the query's {len(query):,}"
        f"{attempt.description}."
    )
    match = Match(genes, positions[in_reference], positions[in_query])
    for side, targets in (("Reference", match.reference), ("Query", match.query)):
        repeated = genes[np.bincount(targets[targets >= 0], minlength=len(genes)) > 1]
        if len(repeated):
            notes.add(f"{side}: summed the values of {len(repeated):,} repeated gene names ({examples(repeated)}).")
    return match


def distinct_genes(names: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each gene's position among the distinct genes in sorted order, and the names of those."""
    _, first, positions = np.unique(gene_keys(names).astype(str), return_index=True, return_inverse=True)
    return positions, names[first]


def first_at_each(positions: np.ndarray) -> np.ndarray:
    """The index of the first gene at each position that any gene has."""
    found, first = np.unique(positions, return_index=True)
    return first[found >= 0]


def check_overlap(match: Match, reference: pd.DataFrame, query: pd.DataFrame, translated: bool, notes: Notes) -> None:
    """Refuse an overlap that may be chance."""
    ours, theirs = (len(set(symbols(names))) for names in (reference, query))
    needed = np.clip(ceil(SHARE_NEEDED * min(ours, theirs)), FEWEST_GENES, ALWAYS_ENOUGH_GENES)
    if len(match.genes) < needed:
        raise InputError(
            f"The reference ({ours:,} genes) and the query ({theirs:,}) share only {len(match.genes):,} "
            f"genes; at least {needed} are needed. {explain_mismatch(match, reference, query, translated)}"
        )
    if not translated:
        warn_of_species(reference, query, notes)


def warn_of_species(reference: pd.DataFrame, query: pd.DataFrame, notes: Notes) -> None:
    if hint := _species_hint(symbols(reference), symbols(query)):
        notes.warn(f"Genes were matched by name alone. {hint}")


def explain_mismatch(match: Match, reference: pd.DataFrame, query: pd.DataFrame, translated: bool) -> str:
    """Unmatched names of both sides, and the likely cause."""
    ours, theirs = symbols(reference), symbols(query)
    hint = "" if translated else _species_hint(ours, theirs)
    if are_ids(ours) != are_ids(theirs):
        hint = "One side has ids and the other symbols: add the other kind of name as a column of var. " + hint
    elif not hint and not translated:
        hint = "If the species differ, give --orthologs."
    unmatched = [
        examples(names[targets < 0] if (targets < 0).any() else names)
        for names, targets in ((ours, match.reference), (theirs, match.query))
    ]
    return f"The reference has {unmatched[0]}; the query has {unmatched[1]}. {hint}".strip()


def _attempts(reference: pd.DataFrame, query: pd.DataFrame, orthologs: Orthologs | None) -> Iterator[_Attempt]:
    ours, theirs = ({name: gene_keys(column) for name, column in side.items()} for side in (reference, query))
    for dictionary, through in _dictionaries(orthologs):
        for our_column, their_column in product(ours, theirs):
            keys = theirs[their_column]
            if dictionary is not None:
                keys = np.array([dictionary.get(key, "") for key in keys], dtype=object)
            columns = (("reference", our_column), ("query", their_column))
            used = "".join(f", by the {side}'s var[{column!r}]" for side, column in columns if column != INDEX)
            yield _Attempt(ours[our_column], keys, used + through)


def _dictionaries(orthologs: Orthologs | None) -> Iterator[tuple[dict[str, str] | None, str]]:
    """Each way to translate the query's genes into the reference's, by one-to-one pairs only."""
    if orthologs is None:
        yield None, ""
        return
    keys = [gene_keys(column) for _, column in orthologs.table.items()]
    for ours, theirs in orthologs.readings:
        pairs = pd.DataFrame({"ours": keys[ours], "theirs": keys[theirs]}).drop_duplicates()
        pairs = pairs[(pairs != "").all(axis="columns")]
        pairs = pairs[~(pairs["ours"].duplicated(keep=False) | pairs["theirs"].duplicated(keep=False))]
        source, target = orthologs.table.columns[[ours, theirs]]
        yield (
            dict(zip(pairs["theirs"].tolist(), pairs["ours"].tolist(), strict=True)),
            f", through one-to-one orthologs (reference: {source!r}, query: {target!r})",
        )


def _species_hint(reference: np.ndarray, query: np.ndarray) -> str:
    ours, theirs = _species(reference), _species(query)
    if ours is None or theirs is None or ours == theirs:
        return ""
    if "other" in (ours, theirs):
        return "The species seem to differ; if they do, give a table of orthologs with --orthologs."
    return f"The species seem to differ; if they do, give --orthologs {ours}:{theirs}."


def _species(names: np.ndarray) -> str | None:
    """A guess from how most names are written."""

    def style(name: str) -> str | None:
        if ENSEMBL_ID.fullmatch(name):
            return {"ENSG": "human", "ENSMUSG": "mouse"}.get(name.upper().rstrip("0123456789."), "other")
        if name.isupper():
            return "human"
        return "other" if name.islower() else "mouse" if name[1:].islower() else None

    styles = [style(name) for name in names[:: 1 + len(names) // SAMPLED_NAMES]]
    return max(dict.fromkeys(styles), key=styles.count)
