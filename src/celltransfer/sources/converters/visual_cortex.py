"""Mouse visual cortex: seqFISH+ (Eng et al. 2019) and the Allen Institute's SMART-seq (Tasic et al. 2018)."""

from io import TextIOWrapper
from zipfile import ZipFile

import numpy as np
import pandas as pd
from anndata import AnnData
from scipy.sparse import csr_matrix

from celltransfer.sources.converters.common import Conversion, assemble, column, member
from celltransfer.sources.matrices import read_gene_rows

MIN_CELLS_PER_GENE = 10  # gives the SpCAST authors' 34,041 genes


def seqfish(conversion: Conversion) -> AnnData:
    """The three tables join by row position, and the five fields are already stitched."""
    counts, labels, places = (
        pd.read_csv(conversion.files[role], sep="\t") for role in ("counts", "labels", "coordinates")
    )
    counts = counts.drop(columns="Unnamed: 0", errors="ignore")
    matrix = csr_matrix(counts.to_numpy(np.float32))
    cells = (f"cell{row}" for row in range(len(counts)))
    return assemble(matrix, cells, counts.columns, column(labels, "celltype"), places[["X", "Y"]], section="cortex")


def allen_visp(conversion: Conversion) -> AnnData:
    """Exon counts of the labelled cells. The matrix names genes by Entrez id."""
    labels = column(pd.read_csv(conversion.files["labels"], sep="\t", index_col=0), "celltype")
    with ZipFile(conversion.files["archive"]) as archive:
        with archive.open(member(archive.namelist(), "_genes-rows.csv")) as stream:
            genes = pd.read_csv(stream, dtype=str, keep_default_na=False)
        with TextIOWrapper(archive.open(member(archive.namelist(), "_exon-matrix.csv")), "utf-8") as text:
            matrix, cells, entrez_ids = read_gene_rows(text, lambda names: names.isin(labels.index))
    symbols = genes.set_index("gene_entrez_id")["gene_symbol"].loc[entrez_ids]
    detected = matrix.getnnz(axis=0) >= MIN_CELLS_PER_GENE
    return assemble(matrix[:, detected], cells, symbols[detected], labels.loc[cells])
