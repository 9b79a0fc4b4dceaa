"""Cancer cohorts as TISCH2 distributes them. Their values are already log-normalised, and stay as they are."""

import re

import pandas as pd
from anndata import AnnData

from celltransfer.errors import InputError
from celltransfer.sources.converters.common import Conversion, assemble, column
from celltransfer.sources.matrices import read_10x_h5

LABEL_COLUMN = "Celltype (major-lineage)"
PATIENT_COLUMNS = ("Patient", "Sample", "Cell")  # where an id may be, in the order tried
VALUES_SHOWN = 15


def tisch(conversion: Conversion) -> AnnData:
    """The cells of the patients that the paper names."""
    table = pd.read_csv(conversion.files["cells"], sep="\t", dtype=str)
    table.index = pd.Index(column(table, "Cell").to_numpy())
    conversion.counts["cohort_cells"] = len(table)
    patients = _find_patients(conversion, table).dropna()
    matrix, cells, genes = read_10x_h5(conversion.files["expression"], lambda names: names.isin(patients.index))
    if len(cells) < len(patients):
        conversion.notes.append(f"{len(patients) - len(cells):,} of the table's cells are not in the matrix.")
    if "Patient" in table:
        conversion.notes.extend(
            f"{' and '.join(ids)} come from one patient, {person}, so their pairs do not cross patients."
            for person, ids in patients.groupby(table["Patient"]).unique().items()
            if len(ids) > 1
        )
    return assemble(matrix, cells, genes, column(table, LABEL_COLUMN).loc[cells], patient=patients.loc[cells])


def _find_patients(conversion: Conversion, table: pd.DataFrame) -> pd.Series:
    """Each cell's patient, from the first column that holds all the ids as whole tokens (`P6` is not in `P60`)."""
    options = conversion.dataset.options
    ids = [str(patient) for patient in options["patients"]]
    if "patient_column" in options:
        candidates = [column(table, options["patient_column"])]
    else:
        candidates = [table[name] for name in PATIENT_COLUMNS if name in table]
    longest_first = "|".join(map(re.escape, sorted(ids, key=len, reverse=True)))
    for values in candidates:
        patients = values.str.extract(f"(?<![A-Za-z0-9])({longest_first})(?![A-Za-z0-9])", expand=False)
        if set(patients.dropna()) == set(ids):
            conversion.notes.append(f"The patients' ids were found in the column {values.name}.")
            return patients
    present = "; ".join(f"{values.name}: {', '.join(values.dropna().unique()[:VALUES_SHOWN])}" for values in candidates)
    raise InputError(
        f"No column holds all of {', '.join(ids)}. The first values are {present}. "
        "Set `patients` or `patient_column` under the dataset's `options` in the catalog."
    )
