"""Turning keywords, or `name=value` text, into a method's checked options."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from celltransfer.errors import unknown_name
from celltransfer.methods.contract import NoOptions
from celltransfer.methods.registry import Method


def build_options(method: Method, given: Mapping[str, Any]) -> Any:
    """The method's `Options`, with the given values in place of the defaults."""
    options_class = getattr(method.load(), "Options", NoOptions)
    known = [field.name for field in dataclasses.fields(options_class)]
    for name in given:
        if name not in known:
            raise unknown_name(f"option of {method.name}", name, known)
    return options_class(**given)
