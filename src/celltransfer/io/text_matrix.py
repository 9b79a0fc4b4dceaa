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
from celltransfer.io.columns import SECTION_COLUMNS
from celltransfer.io.features import ENSEMBL_ID
from celltransfer.io.matrix import clean_block
from celltransfer.io.orthologs import bundled_orthologs
from celltransfer.io.rows import Layout, column_key, find_layout, records
from celltransfer.io.tables import check_width, pandas_arguments
from celltransfer.progress import progress

CHUNK_VALUES = 2**24
GENE_HEADERS = ("gene", "genes", "gene_id", "gene_name", "gene_symbol", "symbol", "feature", "features")
SUM_NAMES = ("total", "sum")  # a spreadsheet's last row or column
# Columns of numbers that describe cells, and must not be taken for genes.
DESCRIBING_NAMES = (*SECTION_COLUMNS, "area", "cell_area", "volume", "cell_type", "label", "cluster", "leiden")
_NUMBER = re.compile(r"[+-]?[\d.,]+([eE][+-]?\d+)?")
_DECIMAL_COMMA = re.compile(r"[+-]?\d+,(\d{1,2}|\d{4,})([eE][+-]?\d+)?|0,\d+")  # 1,234 may be a thousand
_THOUSANDS_POINT = re.compile(r"[1-9]\d{0,2}(\.\d{3})+(,\d+)?")


def read_text_matrix(path: Path, genes: Collection[str] = ()) -> AnnData:
    """Cells × genes or genes × cells, told apart by where the names of genes are. `genes` adds to the known names.

    Columns of text, of coordinates and with names such as `fov` or `area` describe the rows.
    """
    layout = find_layout(path)
    names, _ = pandas_arguments(layout)
    known = {name.upper() for name in (*genes, *bundled_orthologs().iloc[:, :2].to_numpy().ravel())}

    def gene_share(labels: Collection[str]) -> float:
        return float(np.mean([name.upper() in known or bool(ENSEMBL_ID.fullmatch(name)) for name in labels]))

    if not layout.first_rows or len(names) < 2:
        raise InputError(f"{path} holds no matrix: it needs a header and rows, with commas, semicolons or tabs.")
    _refuse_thousands_points(path, layout)
    keys = [column_key(name) for name in names]
    text = [position for position in range(len(names)) if _is_text(layout, position)]
    # The rows' names are in a column headed like names, or else in the first, unless that holds a gene's values.
    first = [row[0] for row in layout.first_rows]
    is_gene = 0 not in text and keys[0] not in NAME_COLUMNS and (gene_share(names[:1]) or len(set(first)) < len(first))
    headed = [position for position in text if keys[position] in (*NAME_COLUMNS, *GENE_HEADERS)]
    naming = headed[:1] or ([] if is_gene else [0])
    coordinates = [keys.index(key) for pair in COORDINATE_COLUMNS if set(pair) <= set(keys) for key in pair]
    others = [position for position, key in enumerate(keys) if key in (*SUM_NAMES, *DESCRIBING_NAMES)]
    matrix, rows, columns = read_numbers(path, layout, list(dict.fromkeys([*naming, *text, *coordinates, *others])))
    row_names = rows.iloc[:, 0].fillna("").str.strip() if naming else rows.index.astype(str)
    rows = rows.iloc[:, len(naming) :].set_axis(pd.Index(row_names.to_numpy(), dtype=object))
    if len(rows) and column_key(rows.index[-1]) in SUM_NAMES:
        matrix, rows = matrix[:-1], rows.iloc[:-1]
    if not all(matrix.shape):
        raise InputError(f"{path} holds no matrix: it has no columns of numbers.")
    data = AnnData(matrix, obs=rows.loc[:, rows.columns != ""], var=pd.DataFrame(index=columns))
    corner = keys[naming[0]] if naming else "cell"
    if corner in GENE_HEADERS or (corner not in NAME_COLUMNS[1:] and gene_share(rows.index) > gene_share(columns)):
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
        parts.append(clean_block(values))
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


def _refuse_thousands_points(path: Path, layout: Layout) -> None:
    """Where a spreadsheet separates by semicolons, 1.234 among whole numbers is likely to be a count."""
    dotted = [field for row in layout.first_rows for field in row[1:] if "." in field and _NUMBER.fullmatch(field)]
    if layout.separator == ";" and dotted and all(map(_THOUSANDS_POINT.fullmatch, dotted)):
        raise InputError(f"{path}: {dotted[0]!r} may be a fraction or a thousand. Save without thousands separators.")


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
