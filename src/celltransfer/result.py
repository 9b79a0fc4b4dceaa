"""What `annotate` returns."""

from dataclasses import dataclass, field

import numpy as np
import pandas as pd

UNASSIGNED = "unassigned"


@dataclass(frozen=True, kw_only=True)
class Result:
    """One method's answer for one query. Every table has one row per query cell, indexed like `query.obs`."""

    method: str
    cells: pd.DataFrame  # label, confidence, status, and novelty where the method gives it
    probabilities: pd.DataFrame  # cells × types
    notes: tuple[str, ...] = ()  # what was read, derived and matched
    markers: pd.DataFrame | None = None  # cell_type, gene, score, rank
    embedding: np.ndarray | None = None
    reconstruction: pd.DataFrame | None = None  # cells × the genes that the method used, log-normalised
    settings: dict[str, object] = field(default_factory=dict)  # seed, device, options, section, platform
