"""Running one method as a child, within limits, and recording how it ended.

A child inherits its parent's peak memory, so this module imports nothing heavy.
"""

import fcntl
import json
import os
import platform
import resource
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import psutil

from celltransfer.evaluate.suite import Run, SuiteFolder
from celltransfer.records import first_missing, read_json, write_json

POLL_SECONDS = 0.2
SHARE_OF_REQUEST = 0.95
THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "NUMBA_NUM_THREADS")
OUT_OF_MEMORY, DISK_FULL = "out of memory", "disk full"  # endings that never become a status of their own


@dataclass(frozen=True)
class Grant:
    """What the scheduler gave this attempt."""

    threads: int
    seconds: float
    memory_mb: float
    gpu: bool
    shared_cards: int  # the GPUs that this machine's jobs divide among themselves; 0 if a scheduler does it
    last_attempt: bool

    @classmethod
    def from_environment(cls) -> "Grant":
        """Limits just below the job's request, since a scheduler kills a job that passes it without a word."""
        minutes = min(float(os.environ["CELLTRANSFER_TIME_LIMIT"]), SHARE_OF_REQUEST * float(os.environ["RUNTIME"]))
        return cls(
            threads=int(os.environ["THREADS"]),
            seconds=60 * minutes,
            memory_mb=SHARE_OF_REQUEST * float(os.environ["MEM_MB"]),
            gpu=int(os.environ["GPUS"]) > 0,
            shared_cards=0 if "SLURM_JOB_ID" in os.environ else int(os.environ["CELLTRANSFER_SHARED_GPUS"]),
            last_attempt=int(os.environ["ATTEMPTS_LEFT"]) <= 0,
        )


def supervise(root: str, run: dict[str, Any], datasets: list[str], request: dict[str, Any], fingerprint: str) -> None:
    """Write the run's record, and its labels if it succeeded. Exit non-zero only where another attempt may succeed."""
    folder, job, limits = SuiteFolder(Path(root)), Run(**run), Grant.from_environment()
    outputs = {"cells.csv": folder.labels(job), "extras.h5ad": folder.extras(job)}
    for path in outputs.values():
        path.unlink(missing_ok=True)
    record = {"fingerprint": fingerprint, "device": "cuda" if limits.gpu else "cpu", "threads": limits.threads}
    if reason := first_missing([folder.facts(job.pair), *datasets]):
        write_json(folder.record(job), record | {"status": "skipped", "reason": reason})
        return

    scratch = folder.record(job).with_suffix(".partial")
    shutil.rmtree(scratch, ignore_errors=True)  # left by a killed attempt
    scratch.mkdir(parents=True)
    try:
        keywords = {"root": root, "run": asdict(job), "device": record["device"], "scratch": str(scratch), **request}
        ending = _run_child(keywords, job.seed, limits, scratch)
        if ending["status"] == DISK_FULL or (ending["status"] == OUT_OF_MEMORY and not limits.last_attempt):
            sys.exit(f"{job.pair}/{job.name}: {ending['reason']}")
        if ending["status"] == OUT_OF_MEMORY:
            ending["status"] = "failed"
        for name, path in outputs.items():
            if ending["status"] == "ok" and (scratch / name).exists():
                path.parent.mkdir(parents=True, exist_ok=True)
                (scratch / name).replace(path)
        write_json(folder.record(job), record | ending | {"hardware": _hardware(ending.get("card"))})
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


def kill_descendants(process: psutil.Process) -> None:
    for descendant in process.children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            descendant.kill()


def _run_child(keywords: dict[str, Any], seed: int, limits: Grant, scratch: Path) -> dict[str, Any]:
    with _card_variables(limits) as card:
        variables = os.environ | dict.fromkeys(THREAD_VARIABLES, str(limits.threads)) | card
        command = [sys.executable, "-m", "celltransfer.benchmark.child", json.dumps(keywords)]
        # The child ends itself when this pipe closes, so that it never outlives a killed job.
        with subprocess.Popen(command, env=variables | {"PYTHONHASHSEED": str(seed)}, stdin=subprocess.PIPE) as child:
            ending, peak_mb = _watch(child, limits)
    if ending is None and (scratch / "ending.json").exists():
        ending = read_json(scratch / "ending.json")
    elif ending is None and child.returncode == -signal.SIGKILL:
        ending = {"status": OUT_OF_MEMORY, "reason": "killed by the system, most likely for want of memory"}
    elif ending is None:
        ending = {"status": "failed", "reason": f"crashed with exit status {child.returncode}"}
    # Sampling sums over processes but can miss a short peak; the kernel's figure is exact but for one process.
    unit = 1 if sys.platform == "darwin" else 1024
    exact_mb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit / 1e6
    return ending | {"peak_mb": round(max(peak_mb, exact_mb))}


def _watch(child: subprocess.Popen[bytes], limits: Grant) -> tuple[dict[str, Any] | None, float]:
    """Wait for the child. Returns its ending if it had to be stopped, and the most memory that it was seen to use."""
    start, peak_mb, supervisor = time.monotonic(), 0.0, psutil.Process()
    while True:
        with suppress(subprocess.TimeoutExpired):
            child.wait(POLL_SECONDS)
            return None, peak_mb
        with suppress(psutil.NoSuchProcess):
            resident = sum(process.memory_info().rss for process in supervisor.children(recursive=True))
            peak_mb = max(peak_mb, resident / 1e6)
        if peak_mb > limits.memory_mb:
            ending = {"status": OUT_OF_MEMORY, "reason": f"out of memory: over the limit of {limits.memory_mb:.0f} MB"}
        elif time.monotonic() - start > limits.seconds:
            ending = {"status": "timeout", "reason": f"over the time limit of {limits.seconds / 60:.3g} minutes"}
        else:
            continue
        kill_descendants(supervisor)
        return ending, peak_mb


@contextmanager
def _card_variables(limits: Grant) -> Iterator[dict[str, str]]:
    """Show the child no GPU unless it was granted one, and a card of its own where jobs share several."""
    if not limits.gpu or limits.shared_cards < 2:
        yield {} if limits.gpu else {"CUDA_VISIBLE_DEVICES": ""}
        return
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    cards = visible.split(",") if visible else [str(number) for number in range(limits.shared_cards)]
    while True:
        for card in cards:
            with Path(tempfile.gettempdir(), f"celltransfer-{os.getuid()}-gpu-{card}.lock").open("a") as lock:
                try:
                    fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
                except BlockingIOError:
                    continue
                yield {"CUDA_VISIBLE_DEVICES": card}
                return
        time.sleep(1)


def _hardware(card: str | None) -> str:
    cpu_info = Path("/proc/cpuinfo")
    lines = cpu_info.read_text().splitlines() if cpu_info.exists() else []
    names = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    machine = f"{next(names, platform.machine())}, {os.cpu_count()} cores, {psutil.virtual_memory().total / 1e9:.0f} GB"
    return f"{machine}, {card}" if card else machine
