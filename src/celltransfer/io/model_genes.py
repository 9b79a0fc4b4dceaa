"""Placing a query's genes among those of a saved model."""

import numpy as np
import pandas as pd

from celltransfer.errors import InputError
from celltransfer.io.features import INDEX
from celltransfer.io.matching import Match, explain_mismatch, match_genes, warn_of_species
from celltransfer.io.model import Model
from celltransfer.io.notes import Notes
from celltransfer.io.orthologs import Orthologs

MISSING_SHARE_REFUSED = 1 / 3  # not far beyond this, scadaptanno can mislabel half of the cells
MISSING_SHARE_WARNED = 0.1


def match_model(model: Model, query: pd.DataFrame, orthologs: Orthologs | None, notes: Notes) -> Match:
    """The query's genes placed among all of the model's. A query that lacks too much of them is refused."""
    names, translated = pd.DataFrame({INDEX: model.genes}, dtype=object), orthologs is not None
    match = match_genes(names, query, orthologs, notes)
    missing = match.reference < 0
    # Files are usually cut to the genes that their cells express, so the loss of a gene that the reference hardly
    # shows means little: zero is about its true value.
    share = np.average(missing, weights=model.detection_rates)
    lack = (
        f"lacks {missing.sum():,} of the model's {len(names):,} genes "
        f"({share:.0%} of those that an average reference cell shows)"
    )
    remedy = "Annotate with the reference itself, which trains on the shared genes."
    if share > MISSING_SHARE_REFUSED:
        raise InputError(f"The query {lack}. {remedy} {explain_mismatch(match, names, query, translated)}")
    if share > MISSING_SHARE_WARNED:
        notes.warn(f"Query: it {lack}. They count as zero, which may cost accuracy. {remedy}")
    elif missing.any():
        notes.add(f"Query: it {lack}. They count as zero.")
    if not translated:
        warn_of_species(names, query, notes)
    in_model = np.full(len(match.genes) + 1, -1)
    in_model[match.reference[~missing]] = np.flatnonzero(~missing)
    return Match(model.genes, np.arange(len(names)), in_model[match.query])
