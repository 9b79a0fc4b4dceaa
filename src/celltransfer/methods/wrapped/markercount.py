"""MarkerCount: the share of a type's markers that a cell expresses, with rejection and correction within clusters."""

from collections.abc import Iterable
from typing import Any
from unittest.mock import patch

import numpy as np
import pandas as pd

from celltransfer.errors import MethodUnavailable
from celltransfer.io.cells import Cells, Query, Reference
from celltransfer.methods.contract import Context, NoOptions, Prediction
from celltransfer.methods.wrapped.calling import contained
from celltransfer.methods.wrapped.handover import numbered, repeat_query, type_indices, type_names

# The package's defaults, which it does not lower for small data.
MARKERS = 18
COMPONENTS = 15


class SortedSet(list):
    """Stands in for `set`, whose order of genes and types, and so MarkerCount's ties, changes between processes."""

    def __init__(self, items: Iterable[Any]) -> None:
        super().__init__(sorted(set(items)))

    def intersection(self, other: Iterable[Any]) -> "SortedSet":
        return SortedSet(set(self).intersection(other))


def run(reference: Reference, query: Query, options: NoOptions, context: Context) -> Prediction:
    genes = numbered("G", len(reference.genes))

    def table(cells: Cells) -> pd.DataFrame:
        return pd.DataFrame(cells.counts.astype(float).toarray(), columns=genes)  # its clustering fails in float32

    with contained():
        from MarkerCount import marker_count

        occurrence = marker_count.get_occurrence_freq

        def numeric_occurrence(*arguments: Any, **keywords: Any) -> pd.DataFrame:
            return occurrence(*arguments, **keywords).astype(float)  # pandas 2 leaves it a table of objects

        with patch.multiple(marker_count, create=True, set=SortedSet, get_occurrence_freq=numeric_occurrence):
            result = marker_count.MarkerCount_Ref(
                table(reference),
                type_names(reference).to_numpy()[reference.labels],
                X_test=table(repeat_query(query, COMPONENTS)),
                log_transformed=False,
                N_mkrs=markers_per_type(reference),
                N_pca=min(COMPONENTS, len(genes)),
                verbose=False,
            )
    return Prediction(labels=type_indices(result["cell_type_pred"], reference)[: query.counts.shape[0]])


def markers_per_type(reference: Reference) -> int:
    """The default, unless a type has fewer candidates: genes that some cell of another type lacks."""
    members = (reference.labels == label for label in range(len(reference.types)))
    detected = np.stack([reference.counts[cells].getnnz(axis=0) for cells in members])
    lacking = np.bincount(reference.labels)[:, None] - detected
    candidates = (lacking.sum(axis=0) > lacking).sum(axis=1)
    if not candidates.all():
        raise MethodUnavailable(
            f"markercount finds no marker for {reference.types[candidates.argmin()]!r}: all other cells of the "
            "reference express every gene."
        )
    return int(min(MARKERS, candidates.min()))
