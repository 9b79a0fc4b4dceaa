"""Telling, within seconds, that a run which needs downloads has no network."""

import time
from collections.abc import Iterable
from threading import Thread
from urllib.parse import urlsplit

import requests

from celltransfer.errors import InputError
from celltransfer.sources.catalog import Catalog

PATIENCE_SECONDS = 6
POLL_SECONDS = 0.02


def require_network(catalog: Catalog, names: Iterable[str]) -> None:
    """Stop a run that could do nothing: it needs downloads, has none of its files, and reaches none of their hosts."""
    names = list(names)
    files = [file for name in names for file in catalog[name].files()]
    if not catalog.files_to_fetch(names):
        return
    if any(map(catalog.is_ready, names)) or any(file.path.exists() for file in files):
        return
    hosts = {f"{parts.scheme}://{parts.netloc}/" for file in files for parts in map(urlsplit, file.urls)}
    if not _any_answers(hosts):
        raise InputError(
            "No network: the datasets are still to be downloaded, and none of their hosts can be reached. "
            "`make demo` runs on the data in the repository. For the benchmark, run `snakemake --cores 4 data` where "
            f"there is a network, or put the files into {catalog.data_dir / 'downloads'} by hand (docs/datasets.md)."
        )


def _any_answers(hosts: Iterable[str]) -> bool:
    answered = []

    def ask(host: str) -> None:
        try:
            requests.head(host, timeout=PATIENCE_SECONDS)  # any status will do
        except requests.RequestException:
            return
        answered.append(host)

    # Daemon threads, because no timeout covers a name lookup, and a pool would wait for it at exit.
    threads = [Thread(target=ask, args=(host,), daemon=True) for host in hosts]
    for thread in threads:
        thread.start()
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not answered and time.monotonic() < deadline and any(thread.is_alive() for thread in threads):
        time.sleep(POLL_SECONDS)
    return bool(answered)
