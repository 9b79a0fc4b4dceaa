"""The workflow's reports: of a finished suite, and of whatever exists so far."""

from typing import Any

from celltransfer.benchmark.collect import gather_finished
from celltransfer.benchmark.jobs import Jobs
from celltransfer.benchmark.plan import Plan, Suite
from celltransfer.benchmark.schema import CHECKOUT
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


def write_report(plan: Plan, suite: Suite) -> None:
    write_suite_report(suite.folder, published=PUBLISHED, baseline=plan.config["baseline"])
