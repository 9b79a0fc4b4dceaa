"""Pair sheets: which query is labelled from which reference."""

import shlex
from os.path import relpath
from pathlib import Path
from typing import Any

from celltransfer.benchmark.pair import Pair
from celltransfer.benchmark.schema import load_schema, validate
from celltransfer.errors import InputError
from celltransfer.io.platforms import find_platform
from celltransfer.io.rows import read_rows
from celltransfer.methods.registry import find_method

FILE_COLUMNS = ("reference", "query", "label_map", "reference_table", "query_table")
KEYWORD_COLUMNS = ("task", "tuned_on")


def read_sheet(sheet: Path) -> list[Pair]:
    """The sheet's pairs, with paths relative to the working directory. No data file is opened."""
    pairs: dict[str, Pair] = {}
    for line, row in read_rows(sheet, required=load_schema("pairs")["required"]).items():
        where = f"{sheet}, line {line}"
        row |= {column: row[column].lower() for column in KEYWORD_COLUMNS if column in row}
        validate(row, "pairs", where, key_kind="column")
        row |= {column: relative_to_sheet(row[column], sheet.parent) for column in FILE_COLUMNS if column in row}
        if "orthologs" in row:
            row["orthologs"] = resolve_if_file(row["orthologs"], sheet.parent)
        try:
            if "platform" in row:
                row["platform"] = find_platform(row["platform"])
            options = _parse_options(row.pop("options", ""), sheet.parent)
        except ValueError as error:
            raise InputError(f"{where}: {error}") from error
        pair = Pair(row.pop("pair"), options=options, **row)
        # Names become folders, which ignore letter case on macOS.
        if pairs.setdefault(pair.name.lower(), pair) is not pair:
            raise InputError(f"{where}: the pair {pair.name!r} is listed twice.")
    if not pairs:
        raise InputError(f"{sheet} lists no pairs.")
    return list(pairs.values())


def relative_to_sheet(path: str, folder: Path) -> str:
    return relpath((folder / Path(path).expanduser()).resolve())


def resolve_if_file(value: Any, folder: Path) -> Any:
    """A value that is a path, such as a gene-set file, is relative to `folder`. Any other stays as it is."""
    is_path = isinstance(value, str) and ("/" in value or (folder / value).is_file())
    return relative_to_sheet(value, folder) if is_path else value


def _parse_options(text: str, folder: Path) -> dict[str, dict[str, Any]]:
    options: dict[str, dict[str, Any]] = {}
    words = shlex.shlex(text, posix=True)
    words.whitespace += ";,"
    words.whitespace_split = True
    for word in words:
        target, equals, value = word.partition("=")
        method, dot, name = target.partition(".")
        if not (equals and dot):
            raise InputError(f"{word!r} should read method.option=value, as in spcast.steps=600.")
        options.setdefault(find_method(method).name, {})[name] = resolve_if_file(value, folder)
    return options
