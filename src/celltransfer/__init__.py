"""Transfer cell types from a labelled scRNA-seq reference to new cells."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from celltransfer.errors import InputError

if TYPE_CHECKING:
    from celltransfer.api import annotate
    from celltransfer.result import Result

__version__ = "0.1.0"
__all__ = ["InputError", "Result", "annotate"]

# Loaded on first use, so that `celltransfer --help` and the workflow's parsing stay instant.
_HOMES = {"annotate": "api", "Result": "result"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'celltransfer' has no attribute {name!r}")
    return getattr(import_module(f"celltransfer.{_HOMES[name]}"), name)
