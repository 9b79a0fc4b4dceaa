"""The supervised process: one call of `annotate` on a prepared pair."""

import errno
import os
import platform
import sys
import threading
import time
import traceback
from importlib import metadata
from pathlib import Path
from typing import Any

import anndata
import psutil

import celltransfer
from celltransfer.api import annotate
from celltransfer.benchmark.step import run_step
from celltransfer.benchmark.supervisor import DISK_FULL, OUT_OF_MEMORY, kill_descendants
from celltransfer.errors import InputError, MethodUnavailable
from celltransfer.evaluate.suite import LABELS, SECTION, Run, SuiteFolder
from celltransfer.methods.registry import Method, command_method, find_method
from celltransfer.records import read_json, write_json
from celltransfer.result import Result

COMMON_PACKAGES = ("anndata", "numpy", "scipy", "pandas")
PACKAGES_IF_USED = {"torch": "torch", "scanpy": "scanpy", "sklearn": "scikit-learn", "harmonypy": "harmonypy"}


def run_and_describe(scratch: str, **keywords: Any) -> None:
    """Leave the results in `scratch`, with ending.json to say how it went."""
    threading.Thread(target=_end_with_supervisor, daemon=True).start()
    try:
        ending = run_method(scratch, **keywords)
    except Exception as error:
        traceback.print_exc()
        ending = describe_error(error)
    write_json(Path(scratch) / "ending.json", ending)


def run_method(
    scratch: str,
    root: str,
    run: dict[str, Any],
    device: str,
    options: dict[str, Any],
    extras: list[str],
    orthologs: str | None,
    custom: dict[str, Any] | None,
) -> dict[str, Any]:
    """Write the labels and any extras to `scratch`, and return what the run cost."""
    folder, job = SuiteFolder(Path(root)), Run(**run)
    method = command_method(job.method, custom) if custom else find_method(job.method)
    method.check_installed()
    facts = read_json(folder.facts(job.pair))
    reference, query = anndata.read_h5ad(facts["reference_file"]), anndata.read_h5ad(folder.query(job.pair))
    # The stored reference serves many pairs. Cells of the types that this one leaves out lose their label.
    reference.obs[LABELS] = reference.obs[LABELS].cat.set_categories(facts["reference_types"])
    if custom:
        options = {"command": custom["command"]}
    wanted: dict[str, Any] = dict.fromkeys(extras, True)

    start = time.perf_counter()
    result = annotate(
        query, reference, labels=LABELS, method=method, section=SECTION, platform=facts["platform"],
        orthologs=orthologs, seed=job.seed, device=device, options=options, **wanted,
    )  # fmt: skip
    seconds = time.perf_counter() - start

    print(*result.notes, sep="\n")
    result.write(Path(scratch, "cells.csv"))
    if extras:
        _as_anndata(result).write_h5ad(Path(scratch, "extras.h5ad"))
    ending = {"status": "ok", "seconds": round(seconds, 4), "versions": _versions(method)}
    if device == "cuda" and (torch := sys.modules.get("torch")):
        ending |= {"gpu_peak_mb": round(torch.cuda.max_memory_reserved() / 1e6), "card": torch.cuda.get_device_name()}
    return ending


def _as_anndata(result: Result) -> anndata.AnnData:
    if result.reconstruction is None:
        extras = anndata.AnnData(obs=result.cells[[]])
    else:
        extras = anndata.AnnData(result.reconstruction)
    if result.embedding is not None:
        extras.obsm["embedding"] = result.embedding
    if result.markers is not None:
        extras.uns["markers"] = result.markers
    return extras


def describe_error(error: Exception) -> dict[str, str]:
    message = " ".join(str(error).split())[:500]
    if isinstance(error, MethodUnavailable):
        return {"status": "skipped", "reason": message}
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return {"status": DISK_FULL, "reason": message}
    # torch reports a refused allocation as a RuntimeError.
    if isinstance(error, MemoryError) or "can't allocate memory" in message:
        return {"status": OUT_OF_MEMORY, "reason": f"out of memory: {message}"}
    prefix = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
    return {"status": "failed", "reason": prefix + message}


def _versions(method: Method) -> dict[str, str]:
    packages = [*COMMON_PACKAGES, *(name for module, name in PACKAGES_IF_USED.items() if module in sys.modules)]
    if method.packages:
        providers = metadata.packages_distributions()
        packages += [name for module in method.packages for name in providers.get(module, ())]
    versions = {name: metadata.version(name) for name in packages}
    return {"celltransfer": celltransfer.__version__, "python": platform.python_version(), **versions}


def _end_with_supervisor() -> None:
    os.read(0, 1)
    kill_descendants(psutil.Process())
    os._exit(1)


if __name__ == "__main__":
    run_step(run_and_describe)
