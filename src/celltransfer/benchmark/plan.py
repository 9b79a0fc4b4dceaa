"""Which runs a config asks for. It reads the config, the sheets and the registry, and no data."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from os.path import relpath
from pathlib import Path
from typing import Any

from celltransfer.benchmark.pair import Pair
from celltransfer.benchmark.schema import CHECKOUT
from celltransfer.benchmark.settings import check_config
from celltransfer.benchmark.sheet import read_sheet, resolve_if_file
from celltransfer.errors import InputError, unknown_name
from celltransfer.evaluate.suite import DEFAULT_VARIANT, Run, SuiteFolder
from celltransfer.methods.registry import DEFAULT_METHOD, METHODS, Method, command_method
from celltransfer.sources.catalog import Catalog

RESULTS = Path("results")
REFERENCES = RESULTS / ".references"  # shared by all suites
SHEETS = CHECKOUT / "config"
PAPER_SUITES = ("spatial", "cancer")
DEFAULT_SEEDS = [0, 1, 2]


@dataclass(frozen=True, eq=False)
class Suite:
    """A sheet's pairs, and everything that is to run on them."""

    name: str
    definition: dict[str, Any]  # its entry under `suites` in the config
    label_space: str
    seeds: list[int]
    pairs: dict[str, Pair]
    runs: dict[Run, dict[str, Any]]  # each run's options

    @property
    def folder(self) -> SuiteFolder:
        return SuiteFolder(RESULTS / self.name)

    def runs_of(self, pair: str) -> list[Run]:
        return [run for run in self.runs if run.pair == pair]

    def find_run(self, pair: str, name: str) -> Run:
        if (pair, name) not in self._runs_by_name:
            raise unknown_name(f"run of {self.name}/{pair}", name, (run.name for run in self.runs_of(pair)))
        return self._runs_by_name[pair, name]

    @cached_property
    def _runs_by_name(self) -> dict[tuple[str, str], Run]:
        return {(run.pair, run.name): run for run in self.runs}


class Plan:
    """The suites of one invocation of the workflow. Each is worked out when it is first needed."""

    def __init__(self, config: dict[str, Any]) -> None:
        self.config = check_config(config)
        self.config["sources"] = self.config["sources"] or relpath(SHEETS / "sources.yaml")
        self.catalog = Catalog.load(self.config)
        self.methods = dict(METHODS)
        for name, entry in self.config["custom_methods"].items():
            if name in METHODS or name == "all":
                raise InputError(f"Config, custom_methods: the name {name!r} is taken.")
            self.methods[name] = command_method(name, entry)
        if self.config["baseline"]:
            self.config["baseline"] = self.method(self.config["baseline"]).name
        self._definitions = dict(self.config["suites"])
        self.selected = self._select_suites()
        self._suites: dict[str, Suite] = {}

    @property
    def names(self) -> list[str]:
        return list(self._definitions)

    @property
    def studies(self) -> list[str]:
        return [name for name, definition in self._definitions.items() if "study" in definition]

    def suite(self, name: str) -> Suite:
        if name not in self._suites:
            if name not in self._definitions:
                raise unknown_name("suite", name, self._definitions)
            self._suites[name] = self._build(name, self._definitions[name])
        return self._suites[name]

    def suites(self, names: list[str]) -> list[Suite]:
        """Those of the named suites in which the config's choice of pairs and methods leaves something to run."""
        suites = [self.suite(name) for name in names]
        self._check_choice([pair for suite in suites for pair in self._sheet_pairs(suite.definition)])
        if not any(suite.runs for suite in suites):
            raise InputError(f"None of the chosen methods applies to a chosen pair of {', '.join(names)}.")
        return [suite for suite in suites if suite.runs]

    def all_pairs(self) -> Iterator[Pair]:
        """The pairs of every suite, starting with the suites in use."""
        for name in dict.fromkeys([*self._suites, *self.selected, *self._definitions]):
            yield from self.suite(name).pairs.values()

    def method(self, name: str) -> Method:
        if name.lower() not in self.methods:
            raise unknown_name("method", name, self.methods)
        return self.methods[name.lower()]

    def _select_suites(self) -> list[str]:
        """The suites that run when no target is named."""
        custom = self._definitions.pop("custom")
        if self.config["pairs"] is None:
            return self.config["suite"] or list(PAPER_SUITES)
        name, *others = self.config["suite"] or ["custom"]
        if others or name in self._definitions:
            raise InputError(f"With `pairs`, `suite` must be one name other than {', '.join(self._definitions)}.")
        self._definitions[name] = custom
        return [name]

    def _build(self, name: str, definition: dict[str, Any]) -> Suite:
        quick = self.config["preset"] == "quick"
        seeds = self.config["seeds"] or definition.get("seeds", DEFAULT_SEEDS)[: 1 if quick else None]
        pairs = [pair for pair in self._sheet_pairs(definition) if self._is_chosen(pair)]
        if quick:
            firsts: dict[tuple[str, bool], Pair] = {}
            for pair in pairs:
                across_species = "study" in definition and bool(pair.orthologs)  # a study needs both kinds
                firsts.setdefault((pair.cohort or pair.group or pair.name, across_species), pair)
            pairs = list(firsts.values())
        runs = {}
        for method in self._methods_of(definition):
            variants = {DEFAULT_VARIANT: {}} | definition.get("variants", {}).get(method.name, {})
            for pair in self._pairs_for(method, pairs, definition):
                for variant, changes in variants.items():
                    options = pair.options.get(method.name, {}) | {
                        option: resolve_if_file(value, SHEETS) for option, value in changes.items()
                    }
                    for seed in seeds if method.random else seeds[:1]:
                        runs[Run(pair.name, method.name, variant, seed)] = options
        label_space = self.config["label_space"] or definition.get("label_space", "open")
        in_use = {run.pair for run in runs}
        return Suite(name, definition, label_space, seeds, {p.name: p for p in pairs if p.name in in_use}, runs)

    def _sheet_pairs(self, definition: dict[str, Any]) -> list[Pair]:
        if self.config["pairs"] and ("sheet" not in definition or "study" in definition):
            return read_sheet(Path(self.config["pairs"]).expanduser())
        sheet = definition["sheet"]
        pairs = read_sheet(SHEETS / (sheet if isinstance(sheet, str) else sheet[self.config["reading"]]))
        only, groups = definition.get("only"), definition.get("groups")
        return [pair for pair in pairs if (not only or pair.name in only) and (not groups or pair.group in groups)]

    def _is_chosen(self, pair: Pair) -> bool:
        return all(
            {choice.lower() for choice in self.config[key]} & {name.lower() for name in names}
            for key, names in _selectors(pair).items()
            if self.config[key]
        )

    def _check_choice(self, pairs: list[Pair]) -> None:
        for key in _selectors(pairs[0]):
            known = {name.lower(): name for pair in pairs for name in _selectors(pair)[key]}
            for choice in self.config[key] or ():
                if choice.lower() not in known:
                    raise unknown_name(f"value for `{key}`", choice, known.values())

    def _methods_of(self, definition: dict[str, Any]) -> list[Method]:
        names = self.config["methods"]
        if names is None:
            names = definition.get("methods") or [
                method.name
                for method in METHODS.values()
                if method.paper == definition["paper"] or method.name == DEFAULT_METHOD or method.origin == "control"
            ]
            names = names if "study" in definition else [*names, *self.config["custom_methods"]]
        methods = list(self.methods.values()) if "all" in names else [self.method(name) for name in names]
        study = definition.get("study", {})
        # A sweep draws only its own method, so running the others would be for nothing.
        return [method for method in methods if study.get("kind") != "sweep" or method.name == study["method"]]

    def _pairs_for(self, method: Method, pairs: list[Pair], definition: dict[str, Any]) -> list[Pair]:
        """The pairs of the method's tasks. Named for a user's sheet that has none of those, it runs on all."""
        suitable = [pair for pair in pairs if pair.task is None or pair.task in method.tasks]
        named = method.name in (self.config["methods"] or ())
        return suitable or (pairs if named and "sheet" not in definition else [])


def _selectors(pair: Pair) -> dict[str, list[str]]:
    """The names by which each of the config's keys can choose this pair."""
    names = {"platforms": (pair.platform, pair.group), "cohorts": (pair.cohort, pair.group), "only": (pair.name,)}
    return {key: [name for name in candidates if name] for key, candidates in names.items()}
