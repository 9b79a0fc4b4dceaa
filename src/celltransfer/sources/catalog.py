"""The catalog of datasets. It needs only PyYAML and no network, since the workflow reads it while parsing."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from celltransfer.errors import InputError, unknown_name

DEFAULT_CATALOG = "config/sources.yaml"
DEFAULT_DATA_DIR = "resources"
GENE_SETS = "gene_sets"  # the one converter that writes no h5ad
MEGABYTE = 1_000_000
BASE_MEMORY_MB = 1500  # the libraries, and a block of raw values
COPIES_HELD = 4  # of the converted matrix, at the worst moment


@dataclass(frozen=True)
class File:
    """A raw file: where it belongs, and where to get it."""

    path: Path
    urls: list[str] = field(default_factory=list)
    checksum: str | None = None
    megabytes: float = 1
    manual: str | None = None


@dataclass(frozen=True)
class Dataset:
    """How one dataset is made. workflow/schemas/sources.schema.yaml describes the fields."""

    name: str
    converter: str
    inputs: dict[str, list[File]]  # for each role, the files that can fill it, best first
    options: dict[str, Any]
    label_map: Path | None
    measured: dict[str, int]
    expected: dict[str, int]
    cells: int
    megabytes: int
    awaits_opt_in: str | None  # the config key that is still to be set
    authors_labels: str | None  # set if the input is the SpCAST authors' file: its column of labels

    def files(self) -> list[File]:
        return [file for choices in self.inputs.values() for file in choices]


@dataclass(frozen=True)
class Catalog:
    """The datasets, as one run's config sees them."""

    datasets: dict[str, Dataset]
    data_dir: Path
    settings: dict[str, Any]  # the config keys that give this catalog again in a job
    content: dict[str, Any]  # the file as written, for the workflow to check against its schema

    @classmethod
    def load(cls, config: Mapping[str, Any]) -> "Catalog":
        """Read the catalog that `config` names. It uses the keys `sources`, `data_dir`, `source` and `kegg`."""
        settings: dict[str, Any] = {
            "sources": str(config.get("sources", DEFAULT_CATALOG)),
            "data_dir": str(config.get("data_dir", DEFAULT_DATA_DIR)),
            "source": config.get("source", "public"),
            "kegg": str(config.get("kegg")).lower() == "true",
        }
        try:
            content = yaml.safe_load(Path(settings["sources"]).read_text(encoding="utf-8"))
        except (OSError, yaml.YAMLError) as error:
            raise InputError(f"Cannot read the catalog {settings['sources']}: {error}") from None
        try:
            datasets = {name: _read_dataset(name, content, settings) for name in content["datasets"]}
        except (KeyError, TypeError, AttributeError) as error:
            raise InputError(
                f"{settings['sources']} does not follow workflow/schemas/sources.schema.yaml: {error!r}"
            ) from None
        return cls(datasets, Path(settings["data_dir"]), settings, content)

    def __getitem__(self, name: str) -> Dataset:
        if name not in self.datasets:
            raise unknown_name("dataset", name, self.datasets)
        return self.datasets[name]

    @property
    def names(self) -> list[str]:
        """Every dataset and gene-set collection, except those that await an opt-in."""
        return [name for name, dataset in self.datasets.items() if not dataset.awaits_opt_in]

    @property
    def folder(self) -> Path:
        """Where the converted files lie."""
        return self.data_dir / "datasets"

    def path(self, name: str) -> Path:
        """The converted file."""
        suffix = ".gmt.gz" if self[name].converter == GENE_SETS else ".h5ad"
        return self._home(name) / f"{name}{suffix}"

    def record(self, name: str) -> Path:
        """JSON: `status` (`ok` or `missing`), `reason`, `notes`, and the `counts` and `checksums` that were found."""
        return self._home(name) / f"{name}.json"

    def receipt(self, name: str) -> Path:
        """JSON, from the download to the conversion: the files that passed their checks, or why some did not."""
        return self._home(name) / "receipts" / f"{name}.json"

    def cells(self, name: str) -> int:
        """Roughly how many cells the converted file holds."""
        return self[name].cells

    def memory_mb(self, name: str) -> int:
        """Roughly how much memory the converted file takes once loaded."""
        return self[name].megabytes

    def conversion_mb(self, name: str) -> int:
        """The memory that a conversion asks for."""
        return BASE_MEMORY_MB + COPIES_HELD * self.memory_mb(name)

    def fingerprint(self, name: str) -> str:
        """A hash of what decides the converted file's content. A new mirror does not change it."""
        dataset = self[name]
        recipe = [dataset.converter, dataset.options, dataset.measured, dataset.expected, dataset.authors_labels]
        files = [(file.path.name, file.checksum) for file in dataset.files()]
        label_map = dataset.label_map.read_text(encoding="utf-8") if dataset.label_map else None
        return hashlib.sha256(json.dumps([recipe, files, label_map], sort_keys=True).encode()).hexdigest()[:16]

    def is_ready(self, name: str) -> bool:
        """Whether the converted file exists, and was made by today's recipe."""
        if not (self.record(name).exists() and self.path(name).exists()):
            return False
        record = json.loads(self.record(name).read_text(encoding="utf-8"))
        return record["status"] == "ok" and record.get("fingerprint") == self.fingerprint(name)

    def files_to_fetch(self, names: Iterable[str]) -> list[File]:
        """The best downloadable file for each input that nothing at hand fills. A shared file is listed once."""
        wanted = {}
        for name in self._unfinished(names):
            for choices in self[name].inputs.values():
                downloadable = [file for file in choices if file.urls]
                if downloadable and not any(file.path.exists() for file in choices):
                    wanted[downloadable[0].path] = downloadable[0]
        return list(wanted.values())

    def download_bytes(self, names: Iterable[str]) -> int:
        """Roughly how much is still to be fetched."""
        return round(MEGABYTE * sum(file.megabytes for file in self.files_to_fetch(names)))

    def disk_bytes(self, names: Iterable[str]) -> int:
        """Roughly how much more disk the downloads and the converted files will take."""
        unfinished = self._unfinished(names)
        return self.download_bytes(unfinished) + MEGABYTE * sum(map(self.memory_mb, unfinished))

    def stale_records(self) -> list[Path]:
        """The records to make again: they say `missing`, their file is gone, or their recipe has changed.

        Such a dataset's receipt is listed too, if an interrupted run left it behind.
        """
        stale = [name for name in self.datasets if not self.is_ready(name)]
        return [path for name in stale for path in (self.receipt(name), self.record(name)) if path.exists()]

    def job(self, name: str) -> str:
        """The JSON argument of the scripts that download and convert."""
        return json.dumps({"config": self.settings, "name": name})

    def _home(self, name: str) -> Path:
        """The authors' versions lie apart, so that a change of `source` converts nothing twice."""
        return self.folder / ("authors" if self[name].authors_labels else "")

    def _unfinished(self, names: Iterable[str]) -> list[str]:
        return [name for name in dict.fromkeys(names) if not (self[name].awaits_opt_in or self.is_ready(name))]


def _read_dataset(name: str, content: dict[str, Any], settings: dict[str, Any]) -> Dataset:
    entry = content["datasets"][name]
    downloads = Path(settings["data_dir"]) / "downloads"

    def read_file(file_name: str) -> File:
        if file_name not in content["files"]:
            raise unknown_name(f"input of {name}", file_name, content["files"])
        return File(downloads / file_name, **content["files"][file_name])

    inputs = {role: [read_file(choice) for choice in choices] for role, choices in entry["inputs"].items()}
    measured, expected = entry.get("measured", {}), entry.get("expected", {})
    authors = entry.get("authors") if settings["source"] == "authors" else None
    if authors:
        inputs = {"h5ad": [File(downloads / "authors" / authors["file"], manual=content.get("authors_folder"))]}
        measured, expected = {}, measured | expected  # nobody has measured the authors' files

    label_map = Path(settings["sources"]).parent / entry["label_map"] if "label_map" in entry else None
    if label_map and not label_map.is_file():
        raise InputError(f"The label map of {name}, {label_map}, does not exist. Its path is relative to the catalog.")
    opt_in = entry.get("opt_in")
    return Dataset(
        name=name,
        converter=entry["converter"],
        inputs=inputs,
        options=entry.get("options", {}),
        label_map=label_map,
        measured=measured,
        expected=expected,
        awaits_opt_in=opt_in if opt_in and not settings[opt_in] else None,
        authors_labels=authors["labels"] if authors else None,
        **entry.get("size", {"cells": 0, "megabytes": 1}),
    )
