"""Human breast cancer: Xenium replicate 1 and the scFFPE-seq of the same block (Janesick et al. 2023)."""

from pathlib import Path

import pandas as pd
from anndata import AnnData

from celltransfer.sources.converters.common import Conversion, assemble, column
from celltransfer.sources.matrices import read_10x_h5


def xenium(conversion: Conversion) -> AnnData:
    """Every cell is kept, with a label or without."""
    labels = _read_labels(conversion.files["labels"], "Xenium R1 Fig1-5 (supervised)", "Cluster")
    places = pd.read_csv(conversion.files["cells"], dtype={"cell_id": str}).set_index("cell_id")
    matrix, cells, genes = read_10x_h5(conversion.files["counts"])
    coordinates = places.loc[cells, ["x_centroid", "y_centroid"]]
    return assemble(matrix, cells, genes, labels.reindex(cells), coordinates, section="replicate1")


def scffpe(conversion: Conversion) -> AnnData:
    """The workbook's cells. The raw matrix holds every droplet."""
    labels = _read_labels(conversion.files["labels"], "scFFPE-Seq", "Annotation")
    matrix, cells, genes = read_10x_h5(conversion.files["counts"], lambda names: names.isin(labels.index))
    return assemble(matrix, cells, genes, labels.loc[cells])


def _read_labels(workbook: Path, sheet: str, name: str) -> pd.Series:
    """One sheet spells the types with spaces, and the other with underscores."""
    table = pd.read_excel(workbook, sheet_name=sheet, dtype=str).set_index("Barcode")
    return column(table, name).str.strip().str.replace(r"\s+", "_", regex=True)
