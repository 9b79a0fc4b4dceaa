"""A reference and a query, as a sheet describes them."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Pair:
    """One row of a sheet; workflow/schemas/pairs.schema.yaml describes the columns."""

    name: str
    reference: str
    query: str
    labels: str
    task: str | None = None
    group: str | None = None
    cohort: str | None = None
    units: str | None = None
    tuned_on: str | None = None
    reference_where: str | None = None
    query_where: str | None = None
    reference_table: str | None = None
    query_table: str | None = None
    query_labels: str | None = None
    label_map: str | None = None
    section: str | None = None
    platform: str | None = None
    orthologs: str | None = None
    options: dict[str, dict[str, Any]] = field(default_factory=dict)  # by method


def describe(pair: Pair, has_coordinates: bool = False) -> dict[str, Any]:
    """The facts about a pair that its row gives, with the defaults filled in."""
    task = pair.task or ("spatial" if has_coordinates else "patient")
    if pair.units:
        units = [unit.strip() for unit in pair.units.split(",")]
    elif task == "spatial":
        units = [pair.query]
    else:
        units = [*_parts(pair.reference, pair.reference_where), *_parts(pair.query, pair.query_where)]
    return {
        "pair": pair.name,
        "task": task,
        "group": pair.group or task,
        "platform": pair.platform,
        "orthologs": pair.orthologs,
        "query": [pair.query, pair.query_where],
        "units": units,
        "tuned_on": pair.tuned_on == "yes",
    }


def parse_where(where: str) -> tuple[str, list[str]]:
    """The column and the values of `column=v1,v2`."""
    column, _, values = where.partition("=")
    return column.strip(), [value.strip() for value in values.split(",")]


def _parts(path: str, where: str | None) -> list[str]:
    return [f"{path}: {value}" for value in parse_where(where)[1]] if where else [path]
