"""Digests of what a job depends on, since Snakemake notices neither an edited import nor a swapped older file."""

import ast
import hashlib
import json
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).parents[1]
# Adding a method must not rerun the others; a job hashes its own entry instead.
UNTRACKED = ("methods/registry.py", "__init__.py")


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:16]


def files_at(path: str) -> list[Path]:
    """The file itself, or every file in the folder."""
    return [file for file in (Path(path), *sorted(Path(path).rglob("*"))) if file.is_file()]


@cache
def file_stamp(path: str) -> str:
    """Changes with the size or the date of a file, or of any file in a folder."""
    return digest([(file.name, file.stat().st_size, file.stat().st_mtime_ns) for file in files_at(path)])


@cache
def code_hash(*names: str) -> str:
    """Changes with these modules or packages of the library (such as "methods.spcast"), or any that they import."""
    pending = [file for name in names for file in _own_files(PACKAGE.joinpath(*name.split(".")))]
    found: set[Path] = set()
    while pending:
        file = pending.pop()
        if file not in found and file.relative_to(PACKAGE).as_posix() not in UNTRACKED:
            found.add(file)
            pending += _imported_files(file)
    return digest([(file.relative_to(PACKAGE), _content_hash(file)) for file in sorted(found)])


def _own_files(stem: Path) -> list[Path]:
    """Everything in a package, or a module with its namesakes, such as an R script."""
    files = stem.rglob("*") if stem.is_dir() else stem.parent.glob(f"{stem.name}.*")
    return [file for file in files if file.is_file() and "__pycache__" not in file.parts]


@cache
def _content_hash(file: Path) -> str:
    return hashlib.sha256(file.read_bytes()).hexdigest()


@cache
def _imported_files(file: Path) -> list[Path]:
    if file.suffix != ".py":
        return []
    names: list[str] = []
    for node in ast.walk(ast.parse(file.read_bytes())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module}", *(f"{node.module}.{alias.name}" for alias in node.names)]
    stems = [PACKAGE.joinpath(*name.split(".")[1:]) for name in names if name.startswith("celltransfer.")]
    return [path for stem in stems for path in (stem.with_suffix(".py"), stem / "__init__.py") if path.is_file()]
