"""What the workflow tells its user before and after a run."""

import csv
import math
import shutil
from collections import defaultdict
from pathlib import Path

from celltransfer.benchmark.estimates import core_seconds
from celltransfer.benchmark.jobs import Jobs
from celltransfer.benchmark.plan import Suite
from celltransfer.records import read_json

NAMED_RUNS = 8  # for each cause


def describe_start(jobs: Jobs, suites: list[Suite], datasets: list[str]) -> str:
    lines = []
    for suite in suites:
        pending = [run for run in suite.runs if not suite.folder.record(run).exists()]
        if pending:
            hours = sum(core_seconds(jobs, suite, run) for run in pending) / 3600
            effort = f"{hours:,.0f} core-hours" if hours > 2 else f"{math.ceil(60 * hours)} core-minutes"
            lines.append(
                f"Suite {suite.name}: {len(suite.pairs)} pairs, {len({run.method for run in suite.runs})} methods, "
                f"{len(pending)} of {len(suite.runs)} method jobs to run, roughly {effort}."
            )
    if lines:
        lines.append(f"A method job is stopped after {jobs.plan.config['time_limit']:g} minutes.")
    catalog = jobs.plan.catalog
    if converted := catalog.disk_bytes(datasets):
        download = catalog.download_bytes(datasets)
        needed = 2 * converted - download  # preparing the pairs copies the converted cells once more
        folder = next(path for path in (catalog.data_dir, *catalog.data_dir.parents) if path.exists())
        lines.append(
            f"To download: {download / 1e9:.1f} GB. Disk needed: {needed / 1e9:.1f} GB; "
            f"free: {shutil.disk_usage(folder).free / 1e9:.1f} GB."
        )
    return "\n".join(lines)


def records_to_redo(suite: Suite, retry: bool) -> list[Path]:
    """Provisional scores, records whose side products are gone and, with `retry`, those of runs that failed."""
    folder, records = suite.folder, []
    if folder.summary.exists() and read_json(folder.summary).get("provisional"):
        records.append(folder.summary)
    for pair in suite.pairs:
        facts = read_json(folder.facts(pair)) if folder.facts(pair).exists() else {}
        if facts.get("status") == "ok":
            reference = Path(facts["reference_file"])
            records += [] if reference.exists() else [reference.with_suffix(".json")]
            records += [] if folder.query(pair).exists() and folder.truth(pair).exists() else [folder.facts(pair)]
    for run in suite.runs:
        if folder.record(run).exists():
            succeeded = read_json(folder.record(run))["status"] == "ok"
            if (not folder.labels(run).exists()) if succeeded else retry:
                records.append(folder.record(run))
    return records


def describe_end(suites: list[Suite]) -> str:
    """Where the reports are, and which runs did not succeed."""
    lines, causes = [], defaultdict(list)
    for suite in suites:
        lines.append(f"Report: {suite.folder.report}")
        with suite.folder.scores.open(encoding="utf-8", newline="") as scores:
            for row in csv.DictReader(scores, delimiter="\t"):
                if row["status"] != "ok":
                    causes[row["status"], row["reason"]].append(row["log"])
    for (status, reason), logs in sorted(causes.items()):
        lines += [f"{len(logs)} {status}: {reason}", *(f"    {log}" for log in logs[:NAMED_RUNS])]
        if len(logs) > NAMED_RUNS:
            lines.append(f"    and {len(logs) - NAMED_RUNS} more; scores.tsv lists them all")
    if causes:
        lines.append("To run these again, repeat the command with `retry=true` after --config.")
    return "\n".join(lines)
