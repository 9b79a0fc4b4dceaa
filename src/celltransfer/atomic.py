"""Writing a file so that its final name never holds a partial result."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from celltransfer.paths import expand_home


@contextmanager
def atomic_path(target: Path | str) -> Iterator[Path]:
    """Yield a scratch path with the target's name, and move it into place if the block succeeds."""
    target = expand_home(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".partial-") as folder:
        scratch = Path(folder) / target.name
        yield scratch
        scratch.replace(target)
