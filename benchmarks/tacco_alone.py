"""The peer's whole process, with none of our code: read both files, annotate, write the labels.

python tacco_alone.py REFERENCE QUERY OUT
"""

import sys

import anndata
import tacco

reference, query = (anndata.read_h5ad(path) for path in sys.argv[1:3])
for cells in (reference, query):
    cells.X = cells.X.astype("float32")
    cells.var_names = cells.var_names.str.upper()
    cells.var_names_make_unique()
fractions = tacco.tl.annotate(query, reference, "cell_type", assume_valid_counts=True, verbose=0)
fractions.fillna(0).idxmax(axis=1).to_csv(sys.argv[3])
