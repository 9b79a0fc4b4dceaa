"""Tables that people type and spreadsheets save."""

import csv
from collections.abc import Collection
from pathlib import Path

import pandas as pd

from celltransfer.atomic import atomic_path


def read_rows(path: Path, required: Collection[str]) -> dict[int, dict[str, str]]:
    """A small table's rows as text, by line number, under lower-case headers. Empty fields are left out."""
    reader = csv.DictReader(path.read_text(encoding="utf-8-sig").splitlines(), delimiter="\t")
    return {reader.line_num: {key.strip().lower(): value for key, value in row.items() if value} for row in reader}


def write_table(table: pd.DataFrame, path: Path | str) -> None:
    """Write the columns (not the index) atomically, as TSV or CSV by suffix. Text stays text in a spreadsheet."""
    with atomic_path(path) as scratch:
        table.to_csv(scratch, sep="\t" if scratch.suffix == ".tsv" else ",", index=False)


def read_written_table(path: Path | str, numeric: Collection[str] = ()) -> pd.DataFrame:
    """Read back what `write_table` wrote: `numeric` columns as floats, all others as text, empty fields as NaN."""
    separator = "\t" if Path(path).suffix == ".tsv" else ","
    table = pd.read_csv(path, sep=separator, dtype=str, keep_default_na=False, na_values=[""])
    return table.astype({column: float for column in numeric if column in table})
