"""The figures of docs/methods/recast.md, from the development pairs in CELLTRANSFER_TEST_DATA.

    python benchmarks/recast_accuracy.py CHECK [--seeds 3] [--methods recast tacco] [--out rows.tsv]

shared, open   the pairs under that label space
dominant       the query cut so that its commonest type is 80% of it
small          five draws of 30 query cells
held-out       pairs that played no part in choosing the defaults, under the open label space
ablation       the pairs with one part of recast switched off at a time
novelty        the pairs with one common type at a time taken out of the reference
"""

import os
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Iterator
from dataclasses import dataclass, field, fields, replace
from itertools import permutations
from pathlib import Path

import numpy as np
import pandas as pd
from anndata import AnnData

import celltransfer
from celltransfer.benchmark.loading import load_pair
from celltransfer.benchmark.pair import Pair
from celltransfer.benchmark.sheet import read_sheet
from celltransfer.evaluate.scores import score
from celltransfer.methods.recast import Options

DATA = Path(os.environ["CELLTRANSFER_TEST_DATA"])
STARMAP = Path(__file__).parent.parent / "resources/demo/starmap_mpfc.h5ad"
HELD_OUT = {
    "starmap": (STARMAP, "section", ["s1", "s2", "s3"]),
    "pbmc": (DATA / "cohorts/pbmc_kang2018.h5ad", "patient", ["101", "1015", "1488"]),
    "aml": (DATA / "cohorts/aml_vangalen2019.h5ad", "patient", ["AML419A", "AML556", "AML707B", "AML916"]),
    "melanoma": (DATA / "cohorts/melanoma_sadefeldman2018.h5ad", "patient", ["Pre_P28", "Pre_P33", "Pre_P7"]),
    "oligodendroglioma": (DATA / "cohorts/oligodendroglioma_tirosh2016.h5ad", "patient", ["MGH36", "MGH53"]),
}
DOMINANT_SHARE = 0.8
SMALL_CELLS, SMALL_DRAWS = 30, 5
COMMON_SHARE = 0.1
TUMOURS = {("ovarian", "Epithelial"), ("Xenium", "Cancer epithelial")}
METRICS = ["accuracy", "macro_f1", "calibration_error", "flagged", "novelty_auroc", "unknown_flagged"]


@dataclass(frozen=True)
class Case:
    pair: Pair
    reference: AnnData
    query: AnnData
    truth: pd.Series
    variant: str = "default"
    options: dict[str, bool] = field(default_factory=dict)

    def cut_query(self, rows: np.ndarray) -> "Case":
        return replace(self, query=self.query[np.sort(rows)].copy(), truth=self.truth.iloc[np.sort(rows)])


def development(label_space: str = "shared") -> Iterator[Case]:
    for pair in read_sheet(DATA / "pairs.tsv"):
        yield Case(pair, *load_pair(pair, label_space))


def dominant() -> Iterator[Case]:
    for case in development():
        rng = np.random.default_rng(0)
        common = (case.truth == case.truth.mode()[0]).to_numpy()
        major, minor = rng.permutation(np.flatnonzero(common)), rng.permutation(np.flatnonzero(~common))
        size = min(len(major) / DOMINANT_SHARE, len(minor) / (1 - DOMINANT_SHARE))
        yield case.cut_query(np.r_[major[: round(size * DOMINANT_SHARE)], minor[: round(size * (1 - DOMINANT_SHARE))]])


def small() -> Iterator[Case]:
    for case in development():
        rng = np.random.default_rng(0)
        for _ in range(SMALL_DRAWS):
            yield case.cut_query(rng.choice(len(case.truth), SMALL_CELLS, replace=False))


def held_out() -> Iterator[Case]:
    for group, (path, column, units) in HELD_OUT.items():
        for known, asked in permutations(units, 2):
            pair = Pair(
                f"{group}_{known}_{asked}", str(path), str(path), "cell_type", task="held-out", group=group,
                reference_where=f"{column}={known}", query_where=f"{column}={asked}",
            )  # fmt: skip
            yield Case(pair, *load_pair(pair, "open"))


def ablation() -> Iterator[Case]:
    parts = [option.name for option in fields(Options) if option.default is True]
    for case in development():
        yield case
        for part in parts:
            yield replace(case, variant=f"no {part}", options={part: False})
        yield replace(case, variant="none of them", options=dict.fromkeys(parts, False))


def novelty() -> Iterator[Case]:
    for case in development():
        for name, share in case.truth.value_counts(normalize=True).items():
            tumour = (case.pair.group, name) in TUMOURS
            if tumour or share >= COMMON_SHARE:
                reference = case.reference[case.reference.obs["label"] != name].copy()
                yield replace(case, reference=reference, variant="tumour out" if tumour else "other type out")


CHECKS = {
    "shared": development,
    "open": lambda: development("open"),
    "dominant": dominant,
    "small": small,
    "held-out": held_out,
    "ablation": ablation,
    "novelty": novelty,
}


def measure(case: Case, method: str, seed: int) -> dict[str, object]:
    pair = case.pair
    result = celltransfer.annotate(
        case.query, case.reference, labels="label", method=method, section="section" if pair.section else None,
        orthologs=pair.orthologs, seed=seed, options=case.options,
    )  # fmt: skip
    types = list(result.probabilities)
    novel, unknown = result.cells["status"] == "novel", (case.truth.notna() & ~case.truth.isin(types)).to_numpy()
    row = {"task": pair.task, "cohort": pair.name if pair.task == "spatial" else pair.group, "pair": pair.name}
    row |= {"method": method, "variant": case.variant, "seed": seed, **score(result.cells, case.truth, types)}
    return row | {"flagged": novel.mean(), "unknown_flagged": novel[unknown].mean()}


def main() -> None:
    parser = ArgumentParser(description=__doc__, formatter_class=RawDescriptionHelpFormatter)
    parser.add_argument("check", choices=CHECKS)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--methods", nargs="+", default=["recast"])
    parser.add_argument("--out", type=Path, help="where to save one row per run")
    arguments = parser.parse_args()

    table = pd.DataFrame(
        measure(case, method, seed)
        for case in CHECKS[arguments.check]()
        for method in arguments.methods
        for seed in range(arguments.seeds)
    )
    if arguments.out:
        table.to_csv(arguments.out, sep="\t", index=False)
    for keys in (["task", "cohort", "method", "variant"], ["task", "method", "variant"]):
        print(
            table.groupby(keys, sort=False)[METRICS].mean().dropna(axis=1, how="all").round(3).to_string(), end="\n\n"
        )


if __name__ == "__main__":
    main()
