"""Reading large matrices a block at a time, so that only the wanted non-zero values are ever held."""

import csv
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path
from typing import TextIO

import h5py
import numpy as np
import pandas as pd
from scipy.io import mmread
from scipy.sparse import csr_matrix, vstack

BLOCK_VALUES = 2**24  # 134 MB as float64
GENE_FEATURES = "Gene Expression"

Matrix = tuple[csr_matrix, pd.Index, pd.Index]  # cells × genes in float32, the cells' names and the genes'
CellFilter = Callable[[pd.Index], np.ndarray]


def read_hdf5_rows(element: h5py.Dataset | h5py.Group, keep: np.ndarray) -> csr_matrix:
    """The rows that the mask `keep` marks, of a dense HDF5 dataset or of an h5ad's sparse matrix."""
    if isinstance(element, h5py.Dataset):
        blocks = [
            csr_matrix(element[span][keep[span]], dtype=np.float32)
            for span in _spans(*element.shape)
            if keep[span].any()
        ]
        return _stack(blocks, element.shape[1])
    rows, columns = element.attrs["shape"]
    if element.attrs["encoding-type"] == "csr_matrix":
        return _compressed_rows(element, columns, keep)
    by_column = [_compressed_block(element, span, rows)[:, keep] for span in _spans(columns, rows)]
    return _stack(by_column, int(keep.sum())).T.tocsr()


def read_10x_h5(path: Path, wanted: CellFilter | None = None) -> Matrix:
    """The wanted cells of a 10x HDF5 file, without control probes. TISCH2's files lack fields that scanpy needs."""
    with h5py.File(path) as file:
        group = file["matrix"]
        cells, genes = read_strings(group["barcodes"]), read_strings(group["features/name"])
        keep = wanted(cells) if wanted else np.ones(len(cells), bool)
        matrix = _compressed_rows(group, len(genes), keep)
        kinds = read_strings(group["features/feature_type"]) if "features/feature_type" in group else pd.Index([])
    if GENE_FEATURES in kinds:
        matrix, genes = matrix[:, kinds == GENE_FEATURES], genes[kinds == GENE_FEATURES]
    return matrix, cells[keep], genes


def read_10x_mtx(matrix: Path, genes: Path, barcodes: Path, wanted: CellFilter) -> Matrix:
    """The wanted cells of a Matrix Market file with its two lists of names."""
    features, cells = (
        pd.read_csv(path, sep="\t", header=None, dtype=str, keep_default_na=False) for path in (genes, barcodes)
    )
    names = pd.Index(cells[0])
    keep = wanted(names)
    return csr_matrix(mmread(matrix).T, dtype=np.float32)[keep], names[keep], pd.Index(features[1])


def read_gene_rows(text: TextIO, wanted: CellFilter | None = None) -> Matrix:
    """The wanted cells of a CSV with one row per gene. With a column per cell, numpy is much faster than pandas."""
    cells = pd.Index(next(csv.reader([text.readline()]))[1:])
    keep = wanted(cells) if wanted else np.ones(len(cells), bool)
    genes, blocks = [], []
    while lines := list(islice(text, _block_rows(len(cells)))):
        fields = [line.split(",", 1) for line in lines if line.strip()]
        genes += [gene.strip('"') for gene, _ in fields]
        if fields:
            block = np.loadtxt([values for _, values in fields], delimiter=",", dtype=np.float32, ndmin=2)
            blocks.append(csr_matrix(block[:, keep]))
    return _stack(blocks, int(keep.sum())).T.tocsr(), cells[keep], pd.Index(genes)


def read_strings(dataset: h5py.Dataset) -> pd.Index:
    return pd.Index(dataset.asstr("utf-8")[:])


def _compressed_rows(group: h5py.Group, width: int, keep: np.ndarray) -> csr_matrix:
    spans = (span for span in _spans(len(keep), width) if keep[span].any())
    return _stack([_compressed_block(group, span, width)[keep[span]] for span in spans], width)


def _compressed_block(group: h5py.Group, span: slice, width: int) -> csr_matrix:
    pointers = group["indptr"][span.start : span.stop + 1].astype(np.int64)
    entries = slice(pointers[0], pointers[-1])
    parts = (group["data"][entries], group["indices"][entries], pointers - pointers[0])
    return csr_matrix(parts, shape=(len(pointers) - 1, width), dtype=np.float32)


def _stack(blocks: list[csr_matrix], width: int) -> csr_matrix:
    """Join the blocks and empty their list, which halves the memory held during the next step."""
    joined = vstack(blocks, format="csr") if blocks else csr_matrix((0, width), dtype=np.float32)
    blocks.clear()
    return joined


def _block_rows(width: int) -> int:
    return max(1, BLOCK_VALUES // max(1, width))


def _spans(rows: int, width: int) -> Iterator[slice]:
    step = _block_rows(width)
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))
