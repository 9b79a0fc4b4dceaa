"""A trained model: everything needed to annotate a query without the reference's cells."""

from dataclasses import dataclass
from typing import Any

import numpy as np


@dataclass(frozen=True, kw_only=True)
class Model:
    """Named arrays and the vocabulary they refer to. It holds nothing per cell."""

    method: str
    genes: np.ndarray  # sorted; a query arrives on exactly these, with zeros for those it lacks
    types: tuple[str, ...]
    options: dict[str, Any]  # as trained; plain JSON values
    arrays: dict[str, np.ndarray]
