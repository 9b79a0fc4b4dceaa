"""SpCAST's scores on the spatial development pairs, under the shared label space.

CELLTRANSFER_TEST_DATA=FOLDER python benchmarks/spcast_accuracy.py [--seeds 3] [name=value ...]
"""

import os
from argparse import ArgumentParser
from pathlib import Path

import pandas as pd

import celltransfer
from celltransfer.benchmark.loading import load_pair
from celltransfer.benchmark.sheet import read_sheet
from celltransfer.evaluate.scores import score

METRICS = ["accuracy", "macro_f1"]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("options", nargs="*", metavar="name=value")
    arguments = parser.parse_args()
    options = dict(option.split("=") for option in arguments.options)

    rows = []
    for pair in read_sheet(Path(os.environ["CELLTRANSFER_TEST_DATA"], "pairs.tsv")):
        if pair.task != "spatial":
            continue
        reference, query, truth = load_pair(pair, "shared")
        for seed in range(arguments.seeds):
            result = celltransfer.annotate(
                query, reference, labels="label", method="spcast", orthologs=pair.orthologs, seed=seed, options=options
            )
            rows.append({"pair": pair.name, "seed": seed, **score(result.cells, truth, list(result.probabilities))})
    table = pd.DataFrame(rows)
    for means in (table.groupby("pair")[METRICS].mean(), table.groupby("seed")[METRICS].mean(), table[METRICS].mean()):
        print(means.round(3).to_string(), end="\n\n")


if __name__ == "__main__":
    main()
