"""Expression matrices in CSV and TSV files."""

import re
from collections.abc import Collection, Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy.sparse import csr_matrix, vstack

from celltransfer.errors import InputError, reading
from celltransfer.io.cell_table import COORDINATE_COLUMNS, NAME_COLUMNS, table_coordinates
from celltransfer.io.features import ENSEMBL_ID
from celltransfer.io.limits import check_shape
from celltransfer.io.matrix import clean_block
from celltransfer.io.orthologs import bundled_orthologs
from celltransfer.io.rows import Layout, column_key, find_layout, records
from celltransfer.io.tables import check_width, pandas_arguments
from celltransfer.progress import progress

CHUNK_VALUES = 2**24
GENE_HEADERS = ("gene", "genes", "gene_id", "gene_name", "gene_symbol", "symbol", "feature", "features")
_NUMBER = re.compile(r"[+-]?[\d.,]+([eE][+-]?\d+)?")
_DECIMAL_COMMA = re.compile(r"[+-]?\d+,(\d{1,2}|\d{4,})([eE][+-]?\d+)?|0,\d+")  # 1,234 may be a thousand


def read_text_matrix(path: Path, genes: Collection[str] = ()) -> AnnData:
    """Cells × genes or genes × cells, told apart by where the names of genes are. `genes` adds to the known names.

    Columns of text, and of coordinates, describe the rows.
    """
    layout = find_layout(path)
    names, _ = pandas_arguments(layout)
    known = {name.upper() for name in (*genes, *bundled_orthologs().iloc[:, :2].to_numpy().ravel())}

    def gene_share(labels: Collection[str]) -> float:
        return float(np.mean([name.upper() in known or bool(ENSEMBL_ID.fullmatch(name)) for name in labels]))

    if not layout.first_rows or len(names) < 2:
        raise InputError(f"{path} holds no matrix: it needs a header and rows, with commas, semicolons or tabs.")
    text = [position for position in range(len(names)) if _is_text(layout, position)]
    has_row_names = 0 in text or gene_share(names[:1]) == 0
    keys = [column_key(name) for name in names]
    coordinates = [keys.index(key) for pair in COORDINATE_COLUMNS if set(pair) <= set(keys) for key in pair]
    described = sorted({*text, *coordinates, *([0] if has_row_names else [])})
    matrix, rows, columns = read_numbers(path, layout, described)
    if has_row_names:
        rows = rows.iloc[:, 1:].set_axis(pd.Index(rows.iloc[:, 0].fillna("").str.strip().to_numpy(), dtype=object))
    else:
        rows.index = rows.index.astype(str)
    data = AnnData(matrix, obs=rows.loc[:, rows.columns != ""], var=pd.DataFrame(index=columns))
    check_shape(min(data.shape), min(data.shape), path)
    in_rows, in_columns = gene_share(rows.index), gene_share(columns)
    if keys[0] not in NAME_COLUMNS[1:] and (in_rows > in_columns or keys[0] in GENE_HEADERS):
        return AnnData(matrix.T.tocsr(), obs=data.var, var=data.obs)
    if (positions := table_coordinates(data.obs, path)) is not None:
        data.obsm["spatial"] = positions
    return data


def read_numbers(path: Path, layout: Layout, described: Collection[int]) -> tuple[csr_matrix, pd.DataFrame, pd.Index]:
    """A table's numbers, its `described` columns as text, and the names of the others. Only one chunk is ever dense."""
    names, _ = pandas_arguments(layout)
    numeric = [position for position, name in enumerate(names) if position not in described and name]
    parts, descriptions = [], []
    for chunk in progress(_chunks(path, layout, described), f"Reading {path.name}"):
        try:
            values = chunk[numeric].to_numpy(np.float32)
        except ValueError:
            raise _not_a_number(path, layout, names, numeric) from None
        if np.isnan(values).any():
            raise _not_a_number(path, layout, names, numeric)
        parts.append(clean_block(values, np.ones(len(numeric), bool)))
        descriptions.append(chunk[list(described)])
    rows = pd.concat(descriptions, ignore_index=True).set_axis([names[position] for position in described], axis=1)
    return vstack(parts, format="csr"), rows, pd.Index([names[position] for position in numeric], dtype=object)


def _chunks(path: Path, layout: Layout, described: Collection[int]) -> Iterator[pd.DataFrame]:
    names, arguments = pandas_arguments(layout)
    with (
        reading(path, "a matrix"),
        pd.read_csv(
            path,
            converters={position: lambda field: field or None for position in described},
            decimal=_decimal_mark(layout),
            chunksize=max(1, CHUNK_VALUES // len(names)),
            low_memory=False,
            **arguments,
        ) as chunks,
    ):
        for chunk in chunks:
            check_width(chunk, path, layout)
            yield chunk.dropna(how="all")


def _decimal_mark(layout: Layout) -> str:
    return "," if any(_DECIMAL_COMMA.fullmatch(field) for row in layout.first_rows for field in row[1:]) else "."


def _is_text(layout: Layout, position: int) -> bool:
    fields = [row[position] for row in layout.first_rows if position < len(row) and row[position]]
    return any(field.lower() not in ("na", "nan") for field in fields) and not any(map(_NUMBER.fullmatch, fields))


def _not_a_number(path: Path, layout: Layout, names: list[str], numeric: list[int]) -> InputError:
    mark = _decimal_mark(layout)
    plain = re.compile(rf"[+-]?(\d+[{mark}]?\d*|[{mark}]\d+)([eE][+-]?\d+)?")
    for line, fields in records(path, layout.separator):
        for position in numeric if line > layout.header_line else ():
            field = fields[position] if position < len(fields) else ""
            if not plain.fullmatch(field):
                found = f"{field!r} is not a plain number" if field else "the value is missing"
                return InputError(f"{path}, line {line}, column {names[position]!r}: {found}.")
    return InputError(f"{path} holds values that are not numbers.")
