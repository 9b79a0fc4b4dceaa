"""Loading the cells of one pair, with the query's true types set apart."""

import anndata
import pandas as pd
from anndata import AnnData

from celltransfer.benchmark.sheet import Pair


def load_pair(pair: Pair, label_space: str = "open") -> tuple[AnnData, AnnData, pd.Series]:
    """The reference, the query without its labels, and those labels."""
    sides = []
    for path, where in ((pair.reference, pair.reference_where), (pair.query, pair.query_where)):
        data = anndata.read_h5ad(path)
        if where:
            column, values = where.split("=")
            data = data[data.obs[column].astype(str).isin(values.split(","))]
        sides.append(data)
    reference, query = sides
    if label_space == "shared":
        sizes = reference.obs[pair.labels].value_counts()
        types = set(sizes.index[sizes >= 10]) & set(query.obs[pair.labels].dropna())
        reference = reference[reference.obs[pair.labels].isin(types)]
        query = query[query.obs[pair.labels].isin(types) | query.obs[pair.labels].isna()]
    reference, query = reference.copy(), query.copy()
    truth = query.obs[pair.labels].astype(object)
    query.obs = query.obs[[pair.section] if pair.section else []]
    return reference, query, truth
