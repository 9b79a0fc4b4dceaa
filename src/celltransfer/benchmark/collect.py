"""Scoring the runs of each pair, and gathering a suite's scores."""

from collections import defaultdict
from dataclasses import asdict
from pathlib import Path
from typing import Any

import pandas as pd

from celltransfer.benchmark.jobs import Jobs
from celltransfer.benchmark.pair import describe
from celltransfer.benchmark.plan import Plan, Suite
from celltransfer.evaluate.scores import METRICS, score
from celltransfer.evaluate.suite import NOT_RUN, Run
from celltransfer.io.tables import read_written_table, write_table
from celltransfer.records import read_json, write_json

COLUMNS = (
    *("pair", "task", "group", "method", "variant", "seed", "label_space", "status", "reason"),
    *METRICS,
    *("seconds", "peak_mb", "gpu_peak_mb", "device", "threads", "log"),
)
UNFINISHED = {"status": "skipped", "reason": NOT_RUN}


def score_pair(config: dict[str, Any], suite: str, pair: str) -> None:
    planned = Plan(config).suite(suite)
    records = {run: read_json(planned.folder.record(run)) for run in planned.runs_of(pair)}
    write_json(planned.folder.pair_scores(pair), _scored(planned, read_json(planned.folder.facts(pair)), records))


def gather_suite(config: dict[str, Any], suite: str) -> None:
    planned = Plan(config).suite(suite)
    _write_scores(planned, [read_json(planned.folder.pair_scores(pair)) for pair in planned.pairs], provisional=False)


def gather_finished(jobs: Jobs, suite: Suite) -> None:
    """Write the suite's scores from whatever has finished; other runs get a row that says so."""
    folder, scored = suite.folder, []
    for name, pair in suite.pairs.items():
        facts = _current(folder.facts(name), jobs.pair(suite, name).fingerprint)
        records = {
            run: _current(folder.record(run), jobs.method(suite, run).fingerprint) for run in suite.runs_of(name)
        }
        scored.append(_scored(suite, describe(pair) | facts, records))
    _write_scores(suite, scored, provisional=True)


def _current(record: Path, fingerprint: str) -> dict[str, Any]:
    """The record, unless it is absent or was made from other data, settings or code."""
    content = read_json(record) if record.exists() else {}
    return content if content.get("fingerprint") == fingerprint else UNFINISHED


def _scored(suite: Suite, facts: dict[str, Any], records: dict[Run, dict[str, Any]]) -> dict[str, Any]:
    """A pair's facts, and a row for each of its runs."""
    folder = suite.folder
    truth = read_written_table(folder.truth(facts["pair"]))["label"] if facts["status"] == "ok" else None
    rows = []
    for run, record in records.items():
        row = asdict(run) | {"task": facts["task"], "group": facts["group"], "label_space": suite.label_space} | record
        if record["status"] == "ok" and truth is not None and folder.labels(run).exists():
            cells = read_written_table(folder.labels(run), numeric=("confidence", "novelty"))
            row |= score(cells, truth, facts["reference_types"])
        elif record["status"] == "ok":
            row |= UNFINISHED  # a job is making it again
        rows.append(row | ({"log": str(folder.log(run))} if folder.log(run).exists() else {}))
    return {"facts": facts, "rows": rows}


def _write_scores(suite: Suite, pairs: list[dict[str, Any]], *, provisional: bool) -> None:
    rows = [row for pair in pairs for row in pair["rows"]]
    versions = defaultdict(set)
    for row in rows:
        for package, version in row.get("versions", {}).items():
            versions[package].add(version)
    summary = {
        "suite": suite.name,
        "provisional": provisional,
        "label_space": suite.label_space,
        "paper": suite.definition.get("paper"),
        "versions": {package: sorted(found) for package, found in versions.items()},
        "hardware": sorted({row["hardware"] for row in rows if "hardware" in row}),
        "pairs": [pair["facts"] for pair in pairs],
    }
    write_json(suite.folder.summary, summary)
    whole_numbers = dict.fromkeys(("peak_mb", "gpu_peak_mb", "threads"), "Int64")
    write_table(pd.DataFrame(rows, columns=COLUMNS).astype(whole_numbers), suite.folder.scores)
