"""CPU seconds and peak memory of a whole `celltransfer annotate` process on large simulated inputs.

    python benchmarks/spcast_scale.py [METHOD ...]

The method is spcast by default; name others, such as tacco, to time them on the same files. It needs 2 GB of
temporary disk space. The cells are simulated, and say nothing about accuracy.
"""

import os
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import anndata
import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix

N_TYPES = 12
DISTINCT_CELLS = 2000  # larger files repeat these


@dataclass(frozen=True)
class Size:
    cells: int
    genes: int
    depth: int  # molecules per cell


# Platform, query and reference. The depths give about 75, 100, 500 and 1,500 non-zero values a cell.
CASES = [
    ("xenium", Size(100_000, 300, 120), Size(15_000, 300, 200)),
    ("xenium", Size(1_000_000, 300, 120), Size(15_000, 300, 200)),
    ("slide-tags", Size(10_000, 5000, 600), Size(10_000, 20_000, 1700)),
    ("slide-tags", Size(100_000, 5000, 600), Size(100_000, 20_000, 1700)),
]


def simulate(size: Size, path: Path) -> None:
    profiles = np.random.default_rng(0).lognormal(0, 1, (size.genes, N_TYPES)).T
    profiles /= profiles.sum(axis=1, keepdims=True)
    rng = np.random.default_rng(size.depth)
    types = rng.integers(N_TYPES, size=DISTINCT_CELLS)
    distinct = csr_matrix(rng.poisson(size.depth * profiles[types]), dtype=np.float32)
    drawn = rng.integers(DISTINCT_CELLS, size=size.cells)
    anndata.AnnData(
        distinct[drawn],
        obs=pd.DataFrame({"cell_type": pd.Categorical(types[drawn])}, index=[f"c{i}" for i in range(size.cells)]),
        var=pd.DataFrame(index=[f"G{i}" for i in range(size.genes)]),
        obsm={"spatial": rng.random((size.cells, 2))},
    ).write_h5ad(path)


def measure(arguments: list[str | Path]) -> tuple[float, float]:
    """CPU seconds and peak gigabytes of the command line with these arguments."""
    child = subprocess.Popen([Path(sys.executable).with_name("celltransfer"), *arguments])
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit("The run failed.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9


def main() -> None:
    print("method\tplatform\tquery\treference\tcpu_seconds\tpeak_gb")
    for platform, query, reference in CASES:
        with TemporaryDirectory() as folder:
            files = [Path(folder, "reference.h5ad"), Path(folder, "query.h5ad")]
            with ProcessPoolExecutor(1) as pool:  # a child would inherit this process's peak memory
                list(pool.map(simulate, [reference, query], files))
            for method in sys.argv[1:] or ["spcast"]:
                settings = ["--labels", "cell_type", "--method", method, "--platform", platform, "--device", "cpu"]
                seconds, peak = measure(["annotate", *files, *settings, "--out", Path(folder, f"{method}.csv")])
                sizes = "\t".join(f"{size.cells} × {size.genes}" for size in (query, reference))
                print(f"{method}\t{platform}\t{sizes}\t{seconds:.1f}\t{peak:.2f}", flush=True)


if __name__ == "__main__":
    main()
