"""The SpCAST authors' processed h5ad files, in the layouts that their tutorials print."""

import h5py
import numpy as np
from anndata import AnnData
from anndata.io import read_elem

from celltransfer.sources.converters.common import Conversion, assemble, column
from celltransfer.sources.converters.hypothalamus import merfish_animals, merfish_sections
from celltransfer.sources.converters.lung import cosmx_sections
from celltransfer.sources.matrices import read_hdf5_rows


def authors_h5ad(conversion: Conversion) -> AnnData:
    """The same sections and columns as the dataset's public converter gives."""
    kind, labels = conversion.dataset.converter, str(conversion.dataset.authors_labels)
    with h5py.File(conversion.files["h5ad"]) as file:
        obs, features = read_elem(file["obs"]), read_elem(file["var"]).index
        keep = merfish_animals(conversion, obs) if kind == "merfish" else np.ones(len(obs), bool)
        matrix = read_hdf5_rows(file["X"], keep)
        coordinates = read_elem(file["obsm/spatial"]) if "obsm/spatial" in file else None
    conversion.notes.append("These are the SpCAST authors' processed cells.")
    if kind == "merfish":
        return merfish_sections(matrix, obs[keep], features, labels)
    if kind == "cosmx":
        return cosmx_sections(matrix, obs, features, labels, obs[["CenterX_global_px", "CenterY_global_px"]].to_numpy())
    if kind in ("seqfish", "slidetags"):
        return assemble(matrix, obs.index, features, column(obs, labels), coordinates, section="cortex")
    return assemble(matrix, obs.index, features, column(obs, labels))
