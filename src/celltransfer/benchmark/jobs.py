"""What each of the workflow's jobs reads, and the keywords that its script gets."""

import json
import shlex
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from celltransfer.benchmark.fingerprint import code_hash, digest, file_stamp
from celltransfer.benchmark.pair import Pair
from celltransfer.benchmark.plan import REFERENCES, Plan, Suite
from celltransfer.benchmark.schema import CHECKOUT
from celltransfer.benchmark.sheet import FILE_COLUMNS
from celltransfer.errors import InputError
from celltransfer.evaluate.suite import Run

DATASETS = (CHECKOUT / "resources" / "datasets").resolve()  # how sheets name the catalog's files


@dataclass(frozen=True)
class Job:
    inputs: list[str]
    keywords: dict[str, Any]
    fingerprint: str  # changes with the keywords, the code, and everything upstream

    @property
    def argument(self) -> str:
        return json.dumps(self.keywords | {"fingerprint": self.fingerprint})


class Jobs:
    """Turns a plan into jobs."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._pair_jobs: dict[tuple[str, str], Job] = {}
        self.dataset_at = cache(self._dataset_at)

    def reference(self, key: str) -> Job:
        return self._reference_job(next(pair for pair in self.plan.all_pairs() if reference_key(pair) == key))

    def pair(self, suite: Suite, name: str) -> Job:
        if (suite.name, name) not in self._pair_jobs:
            pair = suite.pairs[name]
            keywords = {
                "row": asdict(replace(self._located(pair), options={})),
                "root": str(suite.folder.root),
                "label_space": suite.label_space,
                "reference_record": str(reference_record(pair)),
                "datasets": self._records([pair.query]),
            }
            files = [pair.query, pair.query_table, pair.label_map]
            upstream = [code_hash("benchmark.prepare"), self._reference_job(pair).fingerprint]
            self._pair_jobs[suite.name, name] = self._job([reference_record(pair)], files, keywords, upstream)
        return self._pair_jobs[suite.name, name]

    def method(self, suite: Suite, run: Run) -> Job:
        pair, method, options = suite.pairs[run.pair], self.plan.methods[run.method], suite.runs[run]
        custom = self.plan.config["custom_methods"].get(run.method)
        words = [pair.orthologs, *options.values(), *(shlex.split(custom["command"]) if custom else ())]
        files = [word for word in words if isinstance(word, str) and (self.dataset_at(word) or Path(word).is_file())]
        wanted = suite.definition.get("extras", ()) if run.seed == suite.seeds[0] else ()
        keywords = {
            "root": str(suite.folder.root),
            "run": asdict(run),
            "datasets": self._records(files),
            "request": {
                "options": {option: self._location(value) for option, value in options.items()},
                "extras": [extra for extra in wanted if extra in method.extras],
                "orthologs": pair.orthologs,
                "custom": custom,
            },
        }
        code = code_hash("benchmark.child", "data", f"methods.{method.module}")
        upstream = [code, method.needs_counts, self.pair(suite, run.pair).fingerprint]
        return self._job([suite.folder.facts(run.pair)], files, keywords, upstream)

    def datasets(self, suites: list[Suite]) -> list[str]:
        """The names of the catalog's datasets that the suites read."""
        paths = [path for suite in suites for pair in suite.pairs.values() for path in (pair.reference, pair.query)]
        paths += [value for suite in suites for options in suite.runs.values() for value in options.values()]
        return sorted({name for path in paths if isinstance(path, str) and (name := self.dataset_at(path))})

    def all_need_datasets(self, suites: list[Suite]) -> bool:
        """Whether no pair of the suites can run without a dataset of the catalog."""
        pairs = [pair for suite in suites for pair in suite.pairs.values()]
        return all(self.dataset_at(pair.reference) or self.dataset_at(pair.query) for pair in pairs)

    def check_inputs(self, suite: Suite) -> None:
        """Refuse a missing file or a wrong option before anything runs."""
        for pair in suite.pairs.values():
            for column in FILE_COLUMNS:
                path = getattr(pair, column)
                if path and not self.dataset_at(path) and not Path(path).exists():
                    raise InputError(f"Pair {pair.name}: its {column}, {path}, does not exist.")
        for run, options in suite.runs.items():
            if options and run.seed == suite.seeds[0]:
                from celltransfer.methods.options import build_options

                try:
                    build_options(self.plan.methods[run.method], options)
                except InputError as error:
                    raise InputError(f"Pair {run.pair}: {error}") from error

    def _reference_job(self, pair: Pair) -> Job:
        side = Pair(
            "", self._location(pair.reference), "", pair.labels,
            reference_where=pair.reference_where, reference_table=pair.reference_table, label_map=pair.label_map,
        )  # fmt: skip
        keywords = {
            "row": asdict(side),
            "record": str(reference_record(pair)),
            "datasets": self._records([pair.reference]),
        }
        files = [pair.reference, pair.reference_table, pair.label_map]
        return self._job([], files, keywords, [code_hash("benchmark.prepare")])

    def _job(self, results: list[Path], files: list[Any], keywords: dict[str, Any], upstream: list[Any]) -> Job:
        """A job on earlier results and on files, of which the catalog's are represented by their records."""
        datasets = [name for path in files if path and (name := self.dataset_at(path))]
        own = [path for path in files if path and not self.dataset_at(path)]
        stamps = [*map(file_stamp, own), *map(self.plan.catalog.fingerprint, datasets)]
        # Snakemake would take braces in a name for a wildcard. The stamp alone tracks such a file.
        inputs = [*map(str, results), *(path for path in own if "{" not in path), *self._records(files)]
        return Job(inputs, keywords, digest(keywords, stamps, upstream))

    def _dataset_at(self, path: str) -> str | None:
        name = Path(path).name.partition(".")[0]
        if name not in self.plan.catalog.datasets:
            return None
        folders = (DATASETS, self.plan.catalog.path(name).parent.resolve())
        return name if Path(path).parent.resolve() in folders else None

    def _records(self, paths: list[Any]) -> list[str]:
        return [str(self.plan.catalog.record(name)) for path in paths if path and (name := self.dataset_at(path))]

    def _location(self, value: Any) -> Any:
        """Where a catalog's file really lies, under `data_dir`. Any other value stays as it is."""
        name = isinstance(value, str) and self.dataset_at(value)
        return str(self.plan.catalog.path(name)) if name else value

    def _located(self, pair: Pair) -> Pair:
        return replace(pair, reference=self._location(pair.reference), query=self._location(pair.query))


def reference_key(pair: Pair) -> str:
    """Equal for the pairs that share a reference."""
    return digest(pair.reference, pair.reference_where, pair.reference_table, pair.labels, pair.label_map)


def reference_record(pair: Pair) -> Path:
    return REFERENCES / f"{reference_key(pair)}.json"
