import numpy as np
import pytest
from scipy.sparse import csr_matrix


@pytest.fixture
def pair(starmap):
    """A small labelled reference, and a small query whose every cell has counts."""
    reference, query = starmap
    reference = reference[reference.obs["cell_type"].notna()][::4].copy()
    query = query[:300].copy()
    for data in (reference, query):
        data.X = csr_matrix(data.X, dtype=np.float32)
    return reference, query


@pytest.fixture
def reference(pair):
    return pair[0]


@pytest.fixture
def query(pair):
    return pair[1]
