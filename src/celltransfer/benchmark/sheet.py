"""Pair sheets: which query is labelled from which reference."""

import csv
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Pair:
    name: str
    reference: Path
    query: Path
    labels: str
    task: str | None = None
    group: str | None = None
    reference_where: str | None = None
    query_where: str | None = None
    section: str | None = None
    platform: str | None = None
    orthologs: str | None = None


def read_sheet(path: Path) -> list[Pair]:
    pairs = []
    for row in csv.DictReader(path.read_text().splitlines(), delimiter="\t"):
        files = {side: path.parent / row.pop(side) for side in ("reference", "query")}
        pairs.append(Pair(row.pop("pair"), **files, **{key: value for key, value in row.items() if value}))
    return pairs
