"""Writing outputs without harm to any input."""

import os
from collections.abc import Iterable
from itertools import combinations
from pathlib import Path

import anndata
from anndata import AnnData

from celltransfer.atomic import atomic_path
from celltransfer.errors import InputError


def check_outputs(outputs: list[Path], inputs: Iterable[Path]) -> None:
    """Refuse, before any work is done, an output that cannot be written or would replace an input or another output."""
    sources = [path for path in inputs if os.path.exists(path)]  # noqa: PTH110 (Path.exists raises for a long name)
    for output in outputs:
        if output.is_dir():
            raise InputError(f"The output {output} is a folder; name a file.")
        folder = next(parent for parent in output.absolute().parents if parent.exists())
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise InputError(f"The output {output} cannot be written: {folder} is not a writable folder.")
        for source in sources if output.exists() else ():
            if output.samefile(source) or output.resolve().is_relative_to(source.resolve()):
                what = "a file in the input folder" if source.is_dir() else "the input"
                raise InputError(f"The output {output} would overwrite {what} {source}. Choose another name.")
    for first, second in combinations(outputs, 2):
        if first.resolve() == second.resolve():
            raise InputError(f"Two outputs would both be written to {first}.")


def write_h5ad(data: AnnData, path: Path | str) -> None:
    """Write atomically. Columns whose names HDF5 or anndata cannot store are renamed, in `data` itself."""
    for table in (data.obs, data.var, *([data.raw.var] if data.raw else [])):
        table.columns = ["index_" if name == "_index" else str(name).replace("/", "_") for name in table.columns]
    with atomic_path(path) as scratch, anndata.settings.override(allow_write_nullable_strings=True):
        try:
            data.write_h5ad(scratch)
        except (TypeError, ValueError) as error:
            raise InputError(f"The query cannot be saved as h5ad: {error}. Write the labels to a .csv.") from error
