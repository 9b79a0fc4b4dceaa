"""The workflow's reports: of a finished suite, and of whatever exists so far."""

from typing import Any

from celltransfer.benchmark.collect import gather_finished
from celltransfer.benchmark.jobs import Jobs
from celltransfer.benchmark.plan import Plan, Suite
from celltransfer.benchmark.schema import CHECKOUT
from celltransfer.io.tables import read_written_table
from celltransfer.report.suite_report import write_suite_report

PUBLISHED = CHECKOUT / "resources" / "published.tsv"


def report_suite(config: dict[str, Any], suite: str) -> None:
    plan = Plan(config)
    write_report(plan, plan.suite(suite))


def report_finished(config: dict[str, Any]) -> None:
    """Score and report the chosen suites as they stand, without running a method."""
    plan = Plan(config)
    for suite in plan.suites(plan.selected):
        gather_finished(Jobs(plan), suite)
        write_report(plan, suite)
        print(f"Report on what has finished: {suite.folder.report}")


def redraw_figures(config: dict[str, Any]) -> None:
    """Draw every suite and study again from the results that exist, and list what is missing."""
    plan = Plan(config)
    expected = [*plan.selected, *plan.studies]
    for suite in map(plan.suite, plan.names):
        if not suite.folder.scores.exists() and any(suite.folder.record(run).exists() for run in suite.runs):
            gather_finished(Jobs(plan), suite)
        if not suite.folder.scores.exists():
            if suite.name in expected:
                target = "" if suite.name in plan.selected and config["pairs"] else f" {suite.name}"
                print(f"Missing: every figure of {suite.name}. Run `snakemake{target}` first.")
            continue
        write_report(plan, suite)
        print(f"Redrawn: {suite.folder.figures}")
        scores = read_written_table(suite.folder.scores)
        for method, count in scores.loc[scores["status"] != "ok", "method"].value_counts().items():
            print(f"Missing from {suite.name}: {count} runs of {method}.")


def write_report(plan: Plan, suite: Suite) -> None:
    study = []
    if "study" in suite.definition:
        from celltransfer.studies.figures import draw_study

        study = draw_study(suite.folder, suite.definition["study"])
    baseline = plan.config["baseline"] if plan.config["baseline"] in {run.method for run in suite.runs} else None
    write_suite_report(suite.folder, published=PUBLISHED, baseline=baseline, study=study)
