"""The output of 10x Genomics' and the imaging platforms' own software."""

from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy.sparse import csr_matrix

from celltransfer.errors import InputError, reading
from celltransfer.io.cell_table import join_table
from celltransfer.io.limits import check_shape
from celltransfer.io.notes import Notes
from celltransfer.io.rows import column_key, find_layout
from celltransfer.io.text_matrix import read_numbers

COSMX_NAME_COLUMNS = ("fov", "cell_id", "cell")


def read_folder(folder: Path, notes: Notes) -> AnnData:
    """Whichever of Xenium, CosMx, MERSCOPE and Cell Ranger wrote the folder."""
    if matrix := _find(folder, "*cell_feature_matrix.h5", "cell_feature_matrix"):
        return _read_xenium(matrix, notes)
    if matrix := _find(folder, "*exprMat_file.csv", "*exprMat_file.csv.gz"):
        return _read_cosmx(matrix, notes)
    if matrix := _find(folder, "*cell_by_gene.csv", "*cell_by_gene.csv.gz"):
        return _read_merscope(matrix, notes)
    if matrix := _find(folder, "*matrix.mtx.gz", "*matrix.mtx"):
        return read_10x_mtx(matrix)
    if matrix := _find(folder, "*filtered_feature_bc_matrix.h5"):
        return read_10x_h5(matrix)
    if inner := _find(folder, "filtered_feature_bc_matrix", "outs"):
        return read_folder(inner, notes)
    raise InputError(
        f"The folder {folder} holds no cells. Expected: cell_feature_matrix.h5 (Xenium), *exprMat_file.csv (CosMx), "
        "cell_by_gene.csv (MERSCOPE), matrix.mtx or filtered_feature_bc_matrix.h5 (10x), or an AnnData zarr store."
    )


def read_10x_h5(path: Path) -> AnnData:
    import scanpy

    with reading(path, "a 10x HDF5 matrix"):
        return scanpy.read_10x_h5(path, gex_only=False)


def read_10x_mtx(path: Path) -> AnnData:
    """A Matrix Market file, with the lists of genes and barcodes beside it, compressed or not."""
    from scipy.io import mminfo, mmread

    prefix = path.name.partition("matrix.mtx")[0] if "matrix.mtx" in path.name else ""
    genes, cells = _read_list(path, prefix, "features", "genes"), _read_list(path, prefix, "barcodes")
    with reading(path, "a Matrix Market file"):
        shape = mminfo(path)[:2]
        if shape not in ((len(genes), len(cells)), (len(cells), len(genes))):
            raise InputError(
                f"{path} is {shape[0]:,} × {shape[1]:,}, but the lists beside it have {len(genes):,} genes and "
                f"{len(cells):,} barcodes. They must have no header."
            )
        check_shape(len(cells), len(genes), path)
        matrix = mmread(path)
    var = genes.iloc[:, :3].set_axis(["gene_ids", "symbol", "feature_types"][: genes.shape[1]], axis="columns")
    var.index = pd.Index(var.pop("symbol" if "symbol" in var else "gene_ids").to_numpy())
    matrix = csr_matrix(matrix.T if shape[0] == len(genes) else matrix, dtype=np.float32)
    return AnnData(matrix, obs=pd.DataFrame(index=cells[0].to_numpy()), var=var)


def _read_xenium(matrix: Path, notes: Notes) -> AnnData:
    data = read_folder(matrix, notes) if matrix.is_dir() else read_10x_h5(matrix)
    path = _find(matrix.parent, "*cells.csv.gz", "*cells.parquet", "cells.csv")
    if path is None:
        return data
    with reading(path, "Xenium's table of cells"):
        table = pd.read_parquet(path) if path.suffix == ".parquet" else pd.read_csv(path, dtype={"cell_id": str})
    return join_table(data, table, path, notes)


def _read_cosmx(matrix: Path, notes: Notes) -> AnnData:
    def cell_names(table: pd.DataFrame) -> pd.Series:
        """As squidpy names them. Cells are numbered anew in each field of view."""
        keyed = table.rename(columns=column_key).loc[:, lambda columns: ~columns.columns.duplicated()]
        return keyed["cell_id"].astype(str) + "_" + keyed["fov"].astype(str)

    layout = find_layout(matrix, COSMX_NAME_COLUMNS)
    described = [position for position, name in enumerate(layout.names) if column_key(name) in COSMX_NAME_COLUMNS]
    counts, rows, genes = read_numbers(matrix, layout, described)
    with reading(matrix, "a CosMx matrix with the columns fov and cell_ID"):
        names = cell_names(rows)
    is_cell = ~names.str.startswith("0_").to_numpy()  # cell 0 collects the transcripts outside all cells
    data = AnnData(counts[is_cell], obs=pd.DataFrame(index=names[is_cell].to_numpy()), var=pd.DataFrame(index=genes))
    path = _find(matrix.parent, "*metadata_file.csv", "*metadata_file.csv.gz")
    if path is None:
        return data
    with reading(path, "CosMx's table of cells"):
        table = pd.read_csv(path, low_memory=False)
        table.insert(0, "", cell_names(table))
    return join_table(data, table, path, notes)


def _read_merscope(matrix: Path, notes: Notes) -> AnnData:
    counts, rows, genes = read_numbers(matrix, find_layout(matrix), [0])
    data = AnnData(counts, obs=pd.DataFrame(index=rows.iloc[:, 0].to_numpy()), var=pd.DataFrame(index=genes))
    path = _find(matrix.parent, "*cell_metadata.csv", "*cell_metadata.csv.gz")
    if path is None:
        return data
    with reading(path, "MERSCOPE's table of cells"):
        table = pd.read_csv(path, converters={0: str}, low_memory=False)  # the ids are too long for numbers
    return join_table(data, table.rename(columns={table.columns[0]: ""}), path, notes)


def _read_list(matrix: Path, prefix: str, *stems: str) -> pd.DataFrame:
    paths = [matrix.with_name(f"{prefix}{stem}{suffix}") for stem in stems for suffix in (".tsv.gz", ".tsv")]
    path = next(filter(Path.exists, paths), None)
    if path is None:
        raise InputError(f"{matrix} needs {paths[1].name} beside it.")
    with reading(path, "a list of names"):
        return pd.read_csv(path, sep="\t", header=None, dtype=object, keep_default_na=False)


def _find(folder: Path, *patterns: str) -> Path | None:
    """The file that matches the first pattern that any matches."""
    for pattern in patterns:
        found = sorted(path for path in folder.glob(pattern) if not path.name.startswith("."))
        if len(found) > 1:
            raise InputError(f"{folder} holds both {found[0].name} and {found[1].name}. Keep one sample in a folder.")
        if found:
            return found[0]
    return None
