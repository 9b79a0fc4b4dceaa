"""How much memory and time jobs are likely to need, and the order in which they run."""

import math

from celltransfer.benchmark.fingerprint import files_at
from celltransfer.benchmark.jobs import Jobs
from celltransfer.benchmark.pair import Pair
from celltransfer.benchmark.plan import Suite
from celltransfer.benchmark.supervisor import SHARE_OF_REQUEST
from celltransfer.evaluate.suite import Run
from celltransfer.records import read_json

ATTEMPTS = 3  # each asks for twice the memory of the one before
HIGHEST_PRIORITY = 100  # of the jobs that methods wait for
START_UP_SECONDS = 3
TYPICAL_QUERY_CELLS = 3000
UNPACKING_FACTOR = 8  # loaded size over the size of a compressed file
# For each environment, the megabytes that a job asks for: a fixed part, and a multiple of its loaded inputs.
METHOD_MEMORY = {"core": (2500, 4), "seurat": (4000, 12), "baselines": (6000, 16)}


def loading_memory_mb(jobs: Jobs, path: str, attempt: int) -> int:
    dataset = jobs.dataset_at(path)
    if dataset:
        loaded = jobs.plan.catalog.memory_mb(dataset)
    else:
        loaded = UNPACKING_FACTOR * sum(file.stat().st_size for file in files_at(path)) // 10**6
    return (1000 + 3 * loaded) * 2 ** (attempt - 1)


def reference_memory_mb(jobs: Jobs, key: str, attempt: int) -> int:
    return loading_memory_mb(jobs, jobs.reference(key).keywords["row"]["reference"], attempt)


def runtime_minutes(time_limit: float) -> int:
    """What a method job asks a scheduler for: enough to reach the limit and still write its record."""
    return math.ceil(time_limit / SHARE_OF_REQUEST) + 2


def method_memory_mb(jobs: Jobs, suite: Suite, run: Run, attempt: int) -> int:
    facts = suite.folder.facts(run.pair)
    loaded = read_json(facts).get("megabytes", 0) if facts.exists() else 0
    fixed, multiple = METHOD_MEMORY.get(jobs.plan.methods[run.method].environment, METHOD_MEMORY["baselines"])
    return (fixed + multiple * loaded) * 2 ** (attempt - 1)


def core_seconds(jobs: Jobs, suite: Suite, run: Run) -> float:
    seconds = jobs.plan.methods[run.method].cost * _query_cells(jobs, suite.pairs[run.pair]) / 1000
    return START_UP_SECONDS + min(seconds, 60 * jobs.plan.config["time_limit"])


def priority(jobs: Jobs, suite: Suite, run: Run) -> int:
    """The first seed goes before the others, and within a seed cheap methods go first."""
    dearness = min(48, round(3 * math.log2(1 + jobs.plan.methods[run.method].cost)))
    return (HIGHEST_PRIORITY - 1 if run.seed == suite.seeds[0] else HIGHEST_PRIORITY // 2) - dearness


def _query_cells(jobs: Jobs, pair: Pair) -> int:
    dataset = jobs.dataset_at(pair.query)
    return jobs.plan.catalog.cells(dataset) if dataset and not pair.query_where else TYPICAL_QUERY_CELLS
