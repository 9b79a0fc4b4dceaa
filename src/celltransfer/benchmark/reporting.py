"""The workflow's reports: of a finished suite, and of whatever exists so far."""

from typing import Any

from celltransfer.benchmark.collect import gather_finished
from celltransfer.benchmark.jobs import Jobs
from celltransfer.benchmark.plan import Plan, Suite
from celltransfer.benchmark.schema import CHECKOUT
from celltransfer.evaluate.suite import Run, SuiteFolder
from celltransfer.io.tables import read_written_table
from celltransfer.records import read_json
from celltransfer.report.style import remove_figures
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
        if not _has_final_scores(suite.folder) and any(suite.folder.record(run).exists() for run in suite.runs):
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
            print(f"Missing from {suite.name}: {count} run{'s' * (count > 1)} of {method}.")


def write_report(plan: Plan, suite: Suite) -> None:
    remove_figures(suite.folder.figures)  # one that is not drawn again would show other scores than those beside it
    study = []
    if "study" in suite.definition:
        from celltransfer.studies.figures import draw_study

        study = draw_study(suite.folder, suite.definition["study"])
    baseline = plan.config["baseline"] if plan.config["baseline"] in {run.method for run in suite.runs} else None
    write_suite_report(suite.folder, published=PUBLISHED, baseline=baseline, study=study)


def _has_final_scores(folder: SuiteFolder) -> bool:
    """Whether a whole run left the scores, and no later one has taken away the labels behind them."""
    if not (folder.scores.exists() and folder.summary.exists()) or read_json(folder.summary).get("provisional"):
        return False
    finished = read_written_table(folder.scores).query("status == 'ok'")
    runs = finished[["pair", "method", "variant", "seed"]].itertuples(index=False)
    return all(folder.labels(Run(*run)).exists() for run in runs)
