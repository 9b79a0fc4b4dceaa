"""Mouse preoptic hypothalamus: MERFISH and its scRNA-seq reference (Moffitt et al. 2018)."""

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy.sparse import csr_matrix

from celltransfer.errors import InputError
from celltransfer.sources.converters.common import Conversion, assemble, column, rows_with
from celltransfer.sources.matrices import read_10x_mtx

ROWS_PER_BLOCK = 50_000
LEADING_COLUMNS = 9  # Cell_ID to Neuron_cluster_ID
NOT_GENES = ["Fos", "Blank_1", "Blank_2", "Blank_3", "Blank_4", "Blank_5"]  # Fos has missing values
BARCODE_COLUMN = "Cell name"
LABEL_COLUMN = "Cell class (determined from clustering of all cells)"


def merfish(conversion: Conversion) -> AnnData:
    """The values stay as published: counts per cell volume and stain intensities, neither integers nor logged."""
    animals = conversion.dataset.options["animals"]
    with pd.read_csv(conversion.files["table"], chunksize=ROWS_PER_BLOCK, dtype={"Neuron_cluster_ID": str}) as blocks:
        table = pd.concat(block[column(block, "Animal_ID").isin(animals)] for block in blocks)
    table = table.set_index("Cell_ID", drop=False)
    values = table.iloc[:, LEADING_COLUMNS:]
    return merfish_sections(csr_matrix(values.to_numpy(np.float32)), table, values.columns, "Cell_class")


def merfish_animals(conversion: Conversion, obs: pd.DataFrame) -> np.ndarray:
    return rows_with(obs, "Animal_ID", conversion.dataset.options["animals"])


def merfish_sections(matrix: csr_matrix, obs: pd.DataFrame, features: pd.Index, labels: str) -> AnnData:
    """A section is one animal at one bregma position, such as `animal1_-0.29`."""
    genes = ~features.isin(NOT_GENES)
    animals = column(obs, "Animal_ID").astype(int)
    sections = [f"animal{animal}_{bregma:.2f}" for animal, bregma in zip(animals, column(obs, "Bregma"), strict=True)]
    return assemble(
        matrix[:, genes],
        obs.index,
        features[genes],
        column(obs, labels),
        obs[["Centroid_X", "Centroid_Y"]],
        section=sections,
        animal=animals.astype(str),
    )


def moffitt_scrna(conversion: Conversion) -> AnnData:
    """GSE113576 with the labels of Table S1, whose publisher's copy has a title above the header."""
    files = conversion.files
    sheet = pd.read_excel(files["labels"], header=None, dtype=str)
    headers = np.flatnonzero(sheet[0] == BARCODE_COLUMN)
    if not len(headers):
        raise InputError(f"No row of {files['labels'].name} starts with {BARCODE_COLUMN!r}.")
    table = sheet.iloc[headers[0] + 1 :].set_axis(sheet.iloc[headers[0]], axis=1).set_index(BARCODE_COLUMN)
    matrix, cells, genes = read_10x_mtx(
        files["matrix"], files["genes"], files["barcodes"], lambda names: names.isin(table.index)
    )
    return assemble(matrix, cells, genes, column(table, LABEL_COLUMN).loc[cells])
