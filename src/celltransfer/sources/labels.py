"""Label maps: a source's own labels to the types that a query and its reference share."""

from pathlib import Path

import pandas as pd

from celltransfer.io.rows import read_rows

DROP = "(drop)"
UNLABELLED = "(unlabelled)"


def map_labels(labels: pd.Series, label_map: Path | None) -> tuple[pd.Series, list[str]]:
    """Each cell's type (missing if unlabelled, `DROP` if it is to go), and the labels that the map does not know.

    Those keep their name. Spaces are tidied first, and a `*` at the end of a map's label matches any ending.
    """
    tidy = labels.astype(object).map(lambda label: " ".join(str(label).split()) or None, na_action="ignore")
    if label_map is None:
        return tidy, []
    rows = read_rows(label_map, required=("from", "to")).values()
    targets = {row["from"]: row.get("to", UNLABELLED) for row in rows if "from" in row}
    found = {label: _target(label, targets) for label in tidy.dropna().unique()}
    types = tidy.map({label: target or label for label, target in found.items()})
    return types.where(types != UNLABELLED), sorted(label for label, target in found.items() if target is None)


def _target(label: str, targets: dict[str, str]) -> str | None:
    if label in targets:
        return targets[label]
    for pattern, target in targets.items():
        if label == target or (pattern.endswith("*") and label.startswith(pattern[:-1])):
            return target
    return None
