"""Reading cells from the formats that users have."""

from pathlib import Path

import anndata
from anndata import AnnData


def read_cells(path: Path | str) -> AnnData:
    return anndata.read_h5ad(path)
