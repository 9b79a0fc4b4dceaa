"""Storing a pair's cells once, in the form that every method's job reads."""

import time
from pathlib import Path
from typing import Any

import pandas as pd
from anndata import AnnData

from celltransfer.atomic import atomic_path
from celltransfer.benchmark.loading import load_query, load_reference
from celltransfer.benchmark.pair import Pair, describe
from celltransfer.errors import InputError
from celltransfer.evaluate.suite import LABELS, SECTION, SuiteFolder
from celltransfer.io.notes import Notes
from celltransfer.io.tables import write_table
from celltransfer.records import first_missing, read_json, write_json


def prepare_reference(row: dict[str, Any], record: str, datasets: list[str], fingerprint: str) -> None:
    pair, notes, file = Pair(**row), Notes(), Path(record).with_suffix(".h5ad")
    try:
        _require(datasets)
        reference = load_reference(pair, notes)
    except InputError as error:
        facts = _skipped(pair.reference, error, downloaded=bool(datasets))
    else:
        sizes = reference.obs[LABELS].value_counts(sort=False).to_dict()
        facts = {"status": "ok", "file": str(file), "sizes": sizes, "megabytes": _store(reference, file)}
    write_json(record, facts | _provenance(fingerprint, datasets, notes))


def prepare_pair(
    row: dict[str, Any], root: str, label_space: str, reference_record: str, datasets: list[str], fingerprint: str
) -> None:
    pair, notes, folder = Pair(**row), Notes(), SuiteFolder(Path(root))
    reference = read_json(reference_record)
    try:
        _require([*datasets, reference_record])
        query, truth, types = load_query(pair, reference["sizes"], label_space, notes)
    except InputError as error:
        downloaded = bool(datasets) or reference["status"] != "ok"
        facts = describe(pair) | _skipped(f"Pair {pair.name}", error, downloaded)
    else:
        _write_truth(query, truth, folder.truth(pair.name))
        facts = describe(pair, "spatial" in query.obsm) | {
            "status": "ok",
            "reference_file": reference["file"],
            "reference_types": types,
            "reference_cells": sum(reference["sizes"][name] for name in types),
            "query_cells": query.n_obs,
            "labelled_cells": int(truth.notna().sum()),
            "megabytes": reference["megabytes"] + _store(query, folder.query(pair.name)),
        }
    notes.lines[:0] = reference["notes"]
    write_json(folder.facts(pair.name), facts | _provenance(fingerprint, datasets, notes))


def _require(records: list[str]) -> None:
    if reason := first_missing(records):
        raise InputError(reason)


def _skipped(subject: str, error: InputError, downloaded: bool) -> dict[str, Any]:
    """Trouble with a download must not stop the other pairs. Trouble with a user's file is theirs to fix now."""
    if not downloaded:
        raise InputError(f"{subject}: {error}") from error
    return {"status": "skipped", "reason": str(error)}


def _provenance(fingerprint: str, datasets: list[str], notes: Notes) -> dict[str, Any]:
    converted = [note for record in datasets for note in read_json(record).get("notes", ())]
    # Snakemake reruns nothing below a small file that was rewritten with the same content, hence the time.
    return {"fingerprint": fingerprint, "notes": list(dict.fromkeys([*converted, *notes.lines])), "made": time.time()}


def _store(cells: AnnData, path: Path) -> int:
    """Write the cells uncompressed, since many jobs read them. Returns the megabytes."""
    with atomic_path(path) as scratch:
        cells.write_h5ad(scratch)
    return path.stat().st_size // 10**6


def _write_truth(query: AnnData, truth: pd.Series, path: Path) -> None:
    table = pd.DataFrame({"cell": query.obs_names, "label": truth.to_numpy(), "section": query.obs[SECTION].to_numpy()})
    if "spatial" in query.obsm:
        table[["x", "y"]] = query.obsm["spatial"]
    write_table(table, path)
