"""Prefrontal cortex: human Slide-tags (Russell et al. 2024), with a human and a mouse reference."""

import gzip
import tarfile
from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd
from anndata import AnnData
from anndata.io import read_elem
from scipy.sparse import csr_matrix

from celltransfer.errors import InputError
from celltransfer.sources.converters.common import Conversion, assemble, column, member, rows_with
from celltransfer.sources.labels import DROP, map_labels
from celltransfer.sources.matrices import read_10x_mtx, read_gene_rows, read_hdf5_rows

SLIDETAGS_SECTION = "cortex"
SLIDETAGS_MEMBERS = (
    ("matrix.mtx.gz", "matrix.mtx"),
    ("features.tsv.gz", "features.tsv", "genes.tsv.gz", "genes.tsv"),
    ("barcodes.tsv.gz", "barcodes.tsv"),
    ("spatial.csv",),  # the portal's cluster.csv looks the same, and holds UMAP coordinates
)
MIN_NUCLEI_PER_TYPE = 50
MIN_CELLS_PER_GENE = 3  # gives the SpCAST authors' 19,517 genes


def slidetags(conversion: Conversion) -> AnnData:
    """The nuclei that have both counts and a position."""
    path = conversion.files["nuclei"]
    if path.suffix == ".h5ad":
        return _slidetags_filtered(conversion, path)
    with tarfile.open(path) as archive:
        names = [member(archive.getnames(), *endings) for endings in SLIDETAGS_MEMBERS]
        matrix_file, features, barcodes, positions = (
            conversion.unpack(archive.extractfile(name), Path(name).name) for name in names
        )
    table = pd.read_csv(positions, index_col="NAME", dtype=str).drop(index="TYPE", errors="ignore")  # a second header
    matrix, cells, genes = read_10x_mtx(matrix_file, features, barcodes, lambda names: names.isin(table.index))
    table = table.loc[cells]
    return assemble(matrix, cells, genes, column(table, "cell_type"), table[["X", "Y"]], section=SLIDETAGS_SECTION)


def _slidetags_filtered(conversion: Conversion, path: Path) -> AnnData:
    """Open Problems' copy has no X, and stores its coordinates as (Y, X)."""
    conversion.notes.append("This copy lacks the mitochondrial genes and those detected in fewer than 50 nuclei.")
    data = anndata.read_h5ad(path)
    return assemble(
        csr_matrix(data.layers["counts"], dtype=np.float32),
        data.obs_names,
        column(data.var, "feature_name"),
        column(data.obs, "cell_type"),
        np.asarray(data.obsm["spatial"])[:, ::-1],
        section=SLIDETAGS_SECTION,
    )


def herring(conversion: Conversion) -> AnnData:
    """Herring et al. (2022), at the chosen stages of life. A type that is rare there is taken from all stages."""
    stages = conversion.dataset.options["stages"]
    with h5py.File(conversion.files["h5ad"]) as file:
        obs = read_elem(file["obs"])
        conversion.counts["cohort_cells"] = len(obs)
        labels = column(obs, "major_clust")
        types, _ = map_labels(labels, conversion.dataset.label_map)
        keep = rows_with(obs, "stage_id", stages)
        sizes = pd.Series(keep).groupby(types.to_numpy()).sum().drop(DROP, errors="ignore")
        rare = sizes[sizes < MIN_NUCLEI_PER_TYPE]
        conversion.notes.extend(
            f"{name} has only {size} nuclei at the stage {', '.join(stages)}, so it is taken from all stages."
            for name, size in rare.items()
        )
        keep = keep | types.isin(rare.index).to_numpy()
        matrix, genes = read_hdf5_rows(file["X"], keep), read_elem(file["var"]).index
    return assemble(matrix, obs.index[keep], genes, labels[keep], stage=obs["stage_id"][keep])


def mouse_pfc(conversion: Conversion) -> AnnData:
    """The adults of GSE124952. Genes are filtered over the cells of all ages, as the SpCAST authors did."""
    table = pd.read_csv(conversion.files["cells"], index_col=0)
    with gzip.open(conversion.files["counts"], "rt", encoding="utf-8") as text:
        matrix, cells, genes = read_gene_rows(text)
    if not cells.isin(table.index).all():
        raise InputError(f"The matrix has cells that the table lacks, such as {cells.difference(table.index)[0]}.")
    table = table.loc[cells]
    adults = rows_with(table, "DevStage", ["Adult"])
    detected = matrix.getnnz(axis=0) >= MIN_CELLS_PER_GENE
    return assemble(matrix[adults][:, detected], cells[adults], genes[detected], column(table, "CellType")[adults])
