"""Human lung cancer: CosMx (He et al. 2022) and its scRNA-seq reference (Lambrechts et al. 2018)."""

import gzip

import h5py
import numpy as np
import pandas as pd
from anndata import AnnData
from anndata.io import read_elem
from scipy.sparse import csr_matrix

from celltransfer.sources.converters.common import Conversion, assemble, column, rows_with
from celltransfer.sources.matrices import read_hdf5_rows, read_strings

CONTROL_PREFIX = "NegPrb"


def cosmx(conversion: Conversion) -> AnnData:
    """One sample of CellCharter's h5ad, whose X is normalised and whose counts are a layer."""
    with h5py.File(conversion.files["h5ad"]) as file:
        obs = read_elem(file["obs"])
        keep = rows_with(obs, "sample", [conversion.dataset.options["sample"]])
        matrix = read_hdf5_rows(file["layers/counts"], keep)
        features, coordinates = read_elem(file["var"]).index, np.asarray(read_elem(file["obsm/spatial"]))
    obs = obs[keep]
    obs.index = column(obs, "fov").astype(str) + "_" + column(obs, "cell_ID").astype(str)  # ids restart in each field
    return cosmx_sections(matrix, obs, features, "cell_type", coordinates[keep])


def cosmx_sections(
    matrix: csr_matrix, obs: pd.DataFrame, features: pd.Index, labels: str, coordinates: np.ndarray
) -> AnnData:
    """A section is one field of view, such as `fov07`."""
    genes = ~features.str.startswith(CONTROL_PREFIX)
    sections = [f"fov{field:02}" for field in column(obs, "fov").astype(int)]
    return assemble(matrix[:, genes], obs.index, features[genes], column(obs, labels), coordinates, section=sections)


def lambrechts(conversion: Conversion) -> AnnData:
    """The loom file is dense, genes × cells and float64: 14 GB if read whole."""
    path = conversion.files["loom"]
    if path.suffix == ".gz":
        path = conversion.unpack(gzip.open(path), path.stem)  # noqa: SIM115
    with h5py.File(path) as file:
        genes = read_strings(file["row_attrs/Gene"])
        cells, labels = (read_strings(file["col_attrs"][name]) for name in ("CellID", "ClusterName"))
        matrix = read_hdf5_rows(file["matrix"], np.ones(len(genes), bool)).T.tocsr()
    return assemble(matrix, cells, genes, labels)
