"""Reading cells from the formats that users have."""

from collections.abc import Collection
from pathlib import Path

import anndata
import h5py
from anndata import AnnData

from celltransfer.errors import InputError, reading
from celltransfer.io.limits import check_shape
from celltransfer.io.notes import Notes, repeated_names_allowed
from celltransfer.io.text_matrix import read_text_matrix
from celltransfer.io.vendors import read_10x_h5, read_10x_mtx, read_folder
from celltransfer.paths import MODEL_SUFFIX, expand_home

SEURAT_RECIPE = """\
cells <- readRDS("cells.rds")
if (inherits(cells[["RNA"]], "Assay5")) cells[["RNA"]] <- SeuratObject::JoinLayers(cells[["RNA"]])
counts <- SeuratObject::LayerData(cells, assay = "RNA", layer = "counts")
dir.create("cells")
Matrix::writeMM(counts, "cells/matrix.mtx")
writeLines(rownames(counts), "cells/features.tsv")
writeLines(colnames(counts), "cells/barcodes.tsv")
write.csv(cells[[]], "cells/metadata.csv", na = "")
"""


def read_cells(path: Path | str, *, genes: Collection[str] = (), notes: Notes | None = None) -> AnnData:
    """Read an h5ad, zarr, 10x, CSV or TSV matrix, or the output folder of Xenium, CosMx or MERSCOPE.

    `genes` are names that help to tell the rows of a CSV matrix from its columns.
    """
    path = expand_home(path)
    with reading(path, "cells"), repeated_names_allowed():
        if not path.exists():
            raise InputError(f"{path} does not exist.")
        data = _read(path, genes, Notes() if notes is None else notes)
    if data.raw is None:
        check_shape(data.n_obs, data.n_vars, path)
    return data


def _read(path: Path, genes: Collection[str], notes: Notes) -> AnnData:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if path.is_dir():
        is_zarr = (path / "zarr.json").exists() or (path / ".zgroup").exists()
        return anndata.read_zarr(path) if is_zarr else read_folder(path, notes)
    if suffix in (".h5ad", ".h5", ".hdf5"):
        return _read_hdf5(path)
    if suffix in (".csv", ".tsv", ".txt"):
        return read_text_matrix(path, genes)
    if suffix == ".mtx":
        return read_10x_mtx(path)
    if suffix == MODEL_SUFFIX:
        raise InputError(f"{path} is a model, not cells. Give it to `annotate` in place of the reference.")
    if suffix in (".rds", ".rda", ".rdata", ".h5seurat"):
        raise InputError(
            f"{path} is an R object. For a Seurat object saved as cells.rds, run this in R:\n\n{SEURAT_RECIPE}\n"
            "Then give the folder cells in its place, with --reference-table or --query-table cells/metadata.csv."
        )
    raise InputError(
        f"{path} is in no known format. Give an .h5ad, .zarr, 10x .h5, .mtx, .csv or .tsv matrix, or the output "
        "folder of Cell Ranger, Xenium, CosMx or MERSCOPE. A model file's name must end in .safetensors."
    )


def _read_hdf5(path: Path) -> AnnData:
    with reading(path, "an HDF5 file (it is damaged, or another kind of file)"), h5py.File(path) as file:
        is_anndata = "obs" in file
        if is_anndata and "X" in file:
            # Before any values are read, so that the refusal is quick.
            shape = file["X"].shape if isinstance(file["X"], h5py.Dataset) else file["X"].attrs.get("shape")
            if shape is not None and all(shape):
                check_shape(shape[0], shape[1], path)
    return anndata.read_h5ad(path) if is_anndata else read_10x_h5(path)
