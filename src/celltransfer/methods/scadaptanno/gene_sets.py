"""Which of the data's genes belong to which gene set."""

import gzip
import zlib
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

from celltransfer.errors import InputError
from celltransfer.io.orthologs import bundled_orthologs
from celltransfer.methods.scadaptanno.options import Options

BUNDLED_SETS = Path(str(files("celltransfer") / "data" / "go_bp_human.gmt.gz"))
MIN_SET_SIZE = 5
GMT_HEADER_FIELDS = 2  # a set's name and description


def membership(genes: np.ndarray, options: Options, seed: int) -> csr_matrix:
    """Sets × genes, true for each member; only the sets that have at least five of these genes."""
    path = BUNDLED_SETS if options.gene_sets is None else Path(options.gene_sets).expanduser()
    gene_sets = read_gmt(path)
    rows = np.repeat(np.arange(len(gene_sets)), [len(names) for names in gene_sets])
    codes, names = pd.factorize(np.array([name for names in gene_sets for name in names], object))
    columns = _find_genes(names, genes)[codes]
    rows, columns = rows[columns >= 0], columns[columns >= 0]

    rng = np.random.default_rng(seed)
    noisy = rng.random(len(rows)) < options.gene_set_noise
    columns[noisy] = rng.integers(len(genes), size=noisy.sum())
    kept = rng.random(len(rows)) >= options.gene_set_dropout
    members = csr_matrix((np.ones(kept.sum(), bool), (rows[kept], columns[kept])), shape=(len(gene_sets), len(genes)))
    members = members[np.diff(members.indptr) >= MIN_SET_SIZE]
    if options.gene_sets is not None and members.shape[0] == 0:
        raise InputError(
            f"No set in {path} has {MIN_SET_SIZE} of the data's genes (such as {', '.join(genes[:3])}). "
            "Each line must hold a name, a description and gene names, separated by tabs."
        )
    return members


def read_gmt(path: Path) -> list[list[str]]:
    """The gene names of each set in a GMT file, gzipped if its name ends in .gz."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        with opener(path, "rt", encoding="utf-8") as lines:
            return [line.rstrip().split("\t")[GMT_HEADER_FIELDS:] for line in lines]
    except (OSError, EOFError, UnicodeDecodeError, zlib.error) as error:
        raise InputError(f"Cannot read the gene sets in {path}: {error}") from error


def _find_genes(names: np.ndarray, genes: np.ndarray) -> np.ndarray:
    """Each name's place among the genes, or -1. Human and mouse symbols and Ensembl ids all stand for each other."""
    places = {gene.upper(): place for place, gene in enumerate(genes)}
    for synonyms in bundled_orthologs().to_numpy().tolist():
        keys = [name.upper() for name in synonyms if name]
        place = next((places[key] for key in keys if key in places), None)
        if place is not None:
            for key in keys:
                places.setdefault(key, place)
    return np.array([places.get(name.strip().upper(), -1) for name in names], np.intp)
