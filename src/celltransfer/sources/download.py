"""Getting a dataset's raw files. A file that cannot be had is reported, and stops nothing."""

import hashlib
import logging
import time
from http import HTTPStatus
from pathlib import Path

import pooch
import requests
from tqdm import tqdm

from celltransfer.atomic import atomic_path
from celltransfer.records import write_json
from celltransfer.sources.catalog import MEGABYTE, Catalog, File

logger = logging.getLogger(__name__)

WAITS_SECONDS = (0, 1, 5)  # before each round through the mirrors
TIMEOUT_SECONDS = (10, 120)  # to connect, and between two packets
BAR_SECONDS = 5  # between updates; the bar goes to the log too
TEMPORARY_STATUSES = {HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS, *range(500, 600)}

HDF5, GZIP, ZIP = b"\x89HDF\r\n\x1a\n", b"\x1f\x8b", b"PK"
SIGNATURES = {".h5": HDF5, ".h5ad": HDF5, ".loom": HDF5, ".gz": GZIP, ".zip": ZIP, ".xlsx": ZIP}
LEADING_BLANKS = b"\xef\xbb\xbf \t\r\n"  # with the byte-order mark
HEAD_BYTES = 4096


class Unusable(Exception):
    """A file cannot be had, or is not what the catalog describes."""


def download_dataset(catalog: Catalog, name: str) -> None:
    """Bring a dataset's files to hand, and write its receipt: the file for each role, or why there is none."""
    dataset = catalog[name]
    files, checksums, problems = {}, {}, []
    if dataset.awaits_opt_in:
        problems.append(f"Its licence needs your consent (docs/datasets.md): set {dataset.awaits_opt_in}=true.")
    else:
        for role, choices in dataset.inputs.items():
            try:
                file, checksum = _obtain_any(choices)
            except Unusable as problem:
                problems.append(str(problem))
            else:
                files[role], checksums[file.path.name] = file.path, checksum
    reason = f"{name} is missing. {' '.join(problems)}" if problems else ""
    if reason:
        logger.warning("%s\nThe run goes on without it, and a later run picks it up.", reason)
    write_json(catalog.receipt(name), {"files": files, "checksums": checksums, "reason": reason})


def obtain(file: File) -> str:
    """Check the file that is at hand, or download it, and return its checksum. A file at hand is never replaced."""
    if file.path.exists():
        try:
            return verify(file.path, file.checksum)
        except (Unusable, OSError) as problem:
            raise Unusable(f"{file.path} is there but cannot be used: {problem}. Delete or replace it.") from None

    failures: dict[str, str] = {}
    mirrors = list(file.urls)
    for wait in WAITS_SECONDS:
        time.sleep(wait if mirrors else 0)
        for url in mirrors.copy():
            try:
                return _download(url, file)
            except (Unusable, OSError) as error:  # the errors of requests are OSErrors
                failures[url], temporary = _diagnose(error)
                logger.info("%s failed: %s", url, failures[url])
                if not temporary:
                    mirrors.remove(url)
    tried = "; ".join(f"{url} ({failure})" for url, failure in failures.items())
    where = file.manual or " or ".join(file.urls) or "its publisher"
    advice = f"Get {file.path.name} from {where} and put it at {file.path}."
    raise Unusable(f"{advice} The download failed: {tried}." if tried else advice)


def verify(path: Path, checksum: str | None) -> str:
    """Refuse what is plainly not the data, and return the checksum: the given one, or else the SHA-256."""
    with path.open("rb") as stream:
        head = stream.read(HEAD_BYTES)
    if not head:
        raise Unusable("it is empty")
    if head.lstrip(LEADING_BLANKS).startswith(b"<"):
        raise Unusable("it is an HTML page, not data")
    if not head.startswith(SIGNATURES.get(path.suffix, b"")):
        raise Unusable(f"it is not a {path.suffix} file")
    found = _checksum(path, checksum.partition(":")[0] if checksum else "sha256")
    if checksum and found != checksum:
        raise Unusable(f"its checksum is {found}, and the catalog has {checksum}")
    return found


def _obtain_any(choices: list[File]) -> tuple[File, str]:
    problems = []
    for file in sorted(choices, key=lambda choice: not choice.path.exists()):
        try:
            return file, obtain(file)
        except Unusable as problem:
            problems.append(str(problem))
    raise Unusable(" Or: ".join(problems))


def _download(url: str, file: File) -> str:
    logger.info("Downloading %s from %s", file.path.name, url)
    bar = tqdm(
        desc=file.path.name,
        total=file.megabytes * MEGABYTE,  # until the server states the size
        unit="B",
        unit_scale=True,
        delay=BAR_SECONDS,
        mininterval=BAR_SECONDS,
        leave=False,
    )
    with bar, atomic_path(file.path) as scratch:
        pooch.HTTPDownloader(progressbar=bar, chunk_size=MEGABYTE, timeout=TIMEOUT_SECONDS)(url, scratch, None)
        checksum = verify(scratch, file.checksum)
    logger.info("%s has the checksum %s", file.path.name, checksum)
    return checksum


def _diagnose(error: Exception) -> tuple[str, bool]:
    """A few words on a failure, and whether the same mirror deserves another try."""
    if isinstance(error, requests.HTTPError) and error.response is not None:
        return f"HTTP {error.response.status_code}", error.response.status_code in TEMPORARY_STATUSES
    if isinstance(error, requests.exceptions.ChunkedEncodingError):
        return "the connection was cut", True
    if isinstance(error, requests.exceptions.SSLError):
        return f"TLS failed: {error}", True
    if isinstance(error, requests.ConnectionError | requests.Timeout):
        return "no answer", True
    return str(error), False


def _checksum(path: Path, algorithm: str) -> str:
    digest = hashlib.new("sha1" if algorithm == "git" else algorithm, usedforsecurity=False)
    if algorithm == "git":  # a blob's id covers a header too
        digest.update(b"blob %d\0" % path.stat().st_size)
    with path.open("rb") as stream:
        return f"{algorithm}:{hashlib.file_digest(stream, lambda: digest).hexdigest()}"
