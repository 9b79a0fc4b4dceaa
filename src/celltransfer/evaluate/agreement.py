"""Agreement between methods, for queries that have no true types."""

import numpy as np
import pandas as pd

from celltransfer.result import UNASSIGNED


def agreement(labels: pd.DataFrame) -> pd.DataFrame:
    """Entries × entries: the share of cells that both gave the same type. Two refusals are no agreement."""
    codes, types = pd.factorize(labels.to_numpy(object).T.ravel())
    codes = codes.reshape(labels.shape[1], -1)
    assigned = (codes >= 0) & (types != UNASSIGNED)[codes]
    shares = np.array([((codes == own) & assigned).mean(axis=1) for own in codes])
    return pd.DataFrame(shares, labels.columns, labels.columns)
