"""The CPU time and the size of a full-size benchmark report. The suite is made up; its scores mean nothing."""

import sys
import tempfile
import time
from pathlib import Path

from celltransfer.methods.registry import METHODS
from celltransfer.report.suite_report import write_suite_report

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from report.suites import pair, write_suite

# Each group's pairs, cells per pair and types.
GROUPS = {
    "MERFISH": (30, 5_000, 9),
    "CosMx": (20, 4_500, 18),
    "seqFISH+": (1, 500, 14),
    "Slide-tags": (1, 4_000, 8),
    "Xenium": (1, 168_900, 40),
}

if __name__ == "__main__":
    pairs = [
        pair(f"{group}_section_{index}", group, cells=cells, types=[f"{group} type {i}" for i in range(n_types)])
        for group, (n_pairs, cells, n_types) in GROUPS.items()
        for index in range(n_pairs)
    ]
    with tempfile.TemporaryDirectory() as root:
        folder = write_suite(Path(root), pairs, list(METHODS)[:25], seeds=(0, 1, 2), suite="spatial", paper="spcast")
        start = time.process_time()
        write_suite_report(folder)
        print(f"{time.process_time() - start:.0f} CPU s, {folder.report.stat().st_size / 1e6:.1f} MB")
