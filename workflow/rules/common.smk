import json
import os
import shlex
import sys
from contextlib import contextmanager
from pathlib import Path

CHECKOUT = Path(workflow.current_basedir.get_path_or_uri(secret_free=True)).resolve().parents[1]
sys.path.insert(0, str(CHECKOUT / "src"))

from celltransfer.benchmark import estimates, overview
from celltransfer.benchmark.fingerprint import code_hash, file_stamp
from celltransfer.benchmark.jobs import Jobs
from celltransfer.benchmark.plan import PAPER_SUITES, Plan
from celltransfer.errors import InputError
from celltransfer.sources.network import require_network


@contextmanager
def clear_errors():
    """End with the message alone, rather than with a traceback through Snakemake."""
    try:
        yield
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr, flush=True)
        os._exit(2)


with clear_errors():
    PLAN = Plan(config)
JOBS = Jobs(PLAN)
CATALOG = PLAN.catalog
USE_CONDA = any(method.name == "CONDA" for method in workflow.deployment_settings.deployment_method)
TARGETED = []  # the suites that this invocation is to finish

# Environments hold only dependencies: the library comes from the checkout.
EXPORTS = {"PYTHONPATH": str(CHECKOUT / "src"), "PYTHONNOUSERSITE": "1"}
# These reach the supervisor outside `params`, so that changing them reruns nothing.
EXPORTS["CELLTRANSFER_TIME_LIMIT"] = str(PLAN.config["time_limit"])
EXPORTS["CELLTRANSFER_SHARED_GPUS"] = str(getattr(workflow.global_resources.get("gpu"), "value", None) or 0)
if not USE_CONDA:
    EXPORTS["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), *os.get_exec_path()])
PREFIX = shlex.join(["export", *map("=".join, EXPORTS.items())]).replace("{", "{{").replace("}", "}}")
shell.prefix(f"set -euo pipefail; {PREFIX}; ")


wildcard_constraints:
    suite="[^./][^/]*",
    pair="[^/]+",
    key="[0-9a-f]+",
    tag=r"([^/]+\.)?seed\d+",


def script(name):
    return os.path.relpath(CHECKOUT / "scripts" / f"{name}.py")


def config_as_json(wildcards):
    """For the jobs that work the plan out again. Asking for a retry must not rerun them by itself."""
    return json.dumps({"config": PLAN.config | {"retry": False}})


def wildcards_as_json(wildcards):
    return json.dumps(dict(wildcards))


def start(suites, datasets):
    """Once the targets are known: check the inputs, mark what must be made again, and say what lies ahead."""
    if not workflow.is_main_process or workflow.executor_plugin is None:
        return
    with clear_errors():
        for suite in suites:
            JOBS.check_inputs(suite)
        if not workflow.dryrun and JOBS.all_need_datasets(suites):
            require_network(CATALOG, datasets)
    stale = [path for suite in suites for path in overview.records_to_redo(suite, PLAN.config["retry"])]
    workflow.dag.forcefiles.update(map(str, [*stale, *CATALOG.stale_records()]))
    rate = workflow.scheduling_settings.max_jobs_per_timespan
    if rate and rate.max_jobs >= 100 * rate.timespan:
        # Snakemake's default limit is never reached, but starts one more repeating timer for each finished job.
        workflow.scheduling_settings.max_jobs_per_timespan = None
    if workflow.non_local_exec:
        # The default profile's totals describe this machine, not the cluster's nodes.
        for total in ("mem_mb", "gpu"):
            workflow.register_resource(total, 10**9)
    if text := overview.describe_start(JOBS, suites, datasets):
        logger.warning(text)


def chosen_suites(names):
    with clear_errors():
        return PLAN.suites(list(names))


def results_of(*names):
    """An input function for everything that these suites produce."""

    def files(wildcards):
        suites = chosen_suites(names)
        if new := [suite for suite in suites if suite not in TARGETED]:
            TARGETED.extend(new)
            start(new, JOBS.datasets(new))
        # The records are named too, since a report on part of them must not pass for the finished one.
        records = [suite.folder.record(run) for suite in suites for run in suite.runs]
        records += [suite.folder.pair_scores(pair) for suite in suites for pair in suite.pairs]
        return [*(suite.folder.report for suite in suites), *records]

    return files


def all_datasets(wildcards):
    start([], CATALOG.names)
    return [CATALOG.record(name) for name in CATALOG.names]


def pair_job(wildcards):
    return JOBS.pair(PLAN.suite(wildcards.suite), wildcards.pair)


def planned_run(wildcards):
    suite = PLAN.suite(wildcards.suite)
    return suite, suite.find_run(wildcards.pair, f"{wildcards.method}.{wildcards.tag}")


def method_job(wildcards):
    return JOBS.method(*planned_run(wildcards))


def method_pattern(gpu):
    return "|".join(name for name, method in PLAN.methods.items() if method.gpu == gpu)


def method_environment(wildcards):
    method = PLAN.methods[wildcards.method]
    if own_file := PLAN.config["custom_methods"].get(method.name, {}).get("environment"):
        return str(Path(own_file).resolve())
    name = "core" if method.origin == "user" else method.environment
    return str(CHECKOUT / "envs" / f"{name}{'_cuda' if method.gpu and PLAN.config['gpu'] else ''}.yaml")


def method_python(wildcards):
    # A user's environment holds what their command needs, and not what the library does.
    return sys.executable if PLAN.methods[wildcards.method].origin == "user" else "python3"


def method_setting(wildcards):
    """What decides a run's outcome beyond its fingerprint."""
    method = PLAN.methods[wildcards.method]
    return {"conda": USE_CONDA and method.environment != "core", "gpu": method.gpu and PLAN.config["gpu"]}


def method_memory_mb(wildcards, attempt):
    return estimates.method_memory_mb(JOBS, *planned_run(wildcards), attempt)


def doubling(megabytes):
    """A memory request that grows on a retry."""
    return lambda wildcards, attempt: megabytes * 2 ** (attempt - 1)


def attempts_left(wildcards, attempt):
    return estimates.ATTEMPTS - attempt


def pair_records(wildcards):
    suite = PLAN.suite(wildcards.suite)
    return [suite.folder.record(run) for run in suite.runs_of(wildcards.pair)]


def suite_scores(wildcards):
    suite = PLAN.suite(wildcards.suite)
    return [suite.folder.pair_scores(pair) for pair in suite.pairs]


onsuccess:
    if TARGETED:
        logger.warning(overview.describe_end(TARGETED))


onerror:
    logger.warning("Repeat the command to go on, or name the target `partial` to report on what has finished.")
