"""Finding the table files that a user names, on this disk or another, and what their folders say of them."""

import json
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from ...errors import FullboreError
from ...files import content_suffix, expand_paths, open_text
from ...files.formats import FORMATS, format_by_name, format_of
from ...files.remote import AnyPath, RemotePath, Store, expand_remote, is_url, locate, without_secrets
from ...progress.reporting import note
from ...units import plural
from .lakes import live_files, warn_of_lake

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_GLANCE_CHARS = 1 << 20
_PARTITION = re.compile(r"([^=]+)=(.*)")
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,17}")


def find_tables(paths: Paths, filesystem: Any = None) -> list[AnyPath]:
    """The files that `paths` name, each once. What a folder holds besides tables is left out, with a note."""
    found: dict[object, AnyPath] = {}
    others: list[AnyPath] = []
    named: list[AnyPath] = []
    stores: list[Store] = []
    for name in [paths] if isinstance(paths, str | os.PathLike) else paths:
        if not isinstance(name, str | os.PathLike):
            raise FullboreError(f"{name!r:.60} is not a file, a folder or a glob.", field="paths")
        files, is_listing, is_folder = _expand(os.fspath(name), filesystem, stores)
        if is_listing:
            files = live_files(files)
        else:
            named += files
        if is_folder:
            tables = dict.fromkeys(filter(_looks_like_table, files))
            if not tables:
                kinds = "parquet" if isinstance(files[0], RemotePath) else "parquet, Arrow, CSV or JSON Lines"
                folder = without_secrets(os.fspath(name))
                raise FullboreError(f"The folder {folder} holds no {kinds} file.", field="paths")
            others += [file for file in files if file not in tables]
            files = tables
        for file in files:
            if isinstance(file, RemotePath):
                found.setdefault((file.store, str(file)), file)
            else:
                found.setdefault(file.resolve(), file.absolute())
    if not found:
        raise FullboreError("No files were given.", field="paths")
    if others:
        note(f"Left out {plural(len(others), 'file')} of no table format, such as {others[0]}.", warning=True)
    if named:
        warn_of_lake(named[0])
    return list(found.values())


def partitions(paths: Sequence[AnyPath]) -> dict[str, pa.Array]:
    """For each key in folders such as `year=2024`, every file's value, or null.

    A folder above all the files counts only if no other kind of folder lies between them and it, so that
    `runs/lr=0.1/data/` makes no column. Values are text unless all are integers that print as they are spelt.
    """
    folders = [path.parts[:-1] for path in paths]
    start = len(os.path.commonprefix(folders))  # noqa: RUF071 - of parts, not characters
    while start and _PARTITION.fullmatch(folders[0][start - 1]):
        start -= 1
    texts: dict[str, list[str | None]] = {}
    for index, parts in enumerate(folders):
        for pair in filter(None, map(_PARTITION.fullmatch, parts[start:])):
            key, value = map(unquote, pair.groups())
            if key not in texts:
                texts[key] = [None] * len(paths)
            texts[key][index] = None if value == _NULL_PARTITION else value
    return {
        key: pa.array(values, pa.large_string()).cast(
            pa.int64() if all(v is None or _INTEGER.fullmatch(v) for v in values) else pa.large_string()
        )
        for key, values in texts.items()
    }


def _expand(name: str, filesystem: Any, stores: list[Store]) -> tuple[Sequence[AnyPath], bool, bool]:
    """The files, whether they come from a listing, and whether that may hold other things than tables."""
    if filesystem is not None or is_url(name):
        store, name = locate(name, filesystem, stores)
        if store.filesystem.type_name != "local":
            files, is_listing = expand_remote(store, name)
            return files, is_listing, is_listing
    name = os.path.expanduser(name)
    return expand_paths(name, field="paths"), not os.path.isfile(name), os.path.isdir(name)


def _looks_like_table(path: AnyPath) -> bool:
    if isinstance(path, RemotePath):  # Hive and Athena give their files no suffix
        return path.suffix.lower() in FORMATS["parquet"].suffixes or (not path.suffix and path.state[0] > 0)
    if content_suffix(path) != ".json":
        return format_by_name(path) != "text" or format_of(path) in ("parquet", "arrow")
    return _is_json_lines(path)


def _is_json_lines(path: Path) -> bool:
    """Spark's JSON Lines, and not a description of the dataset."""
    with open_text(path, announce=lambda _: None) as text:
        line = text.read(_GLANCE_CHARS).lstrip().partition("\n")[0]
    try:
        return isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return line.startswith("{") and len(line) > _GLANCE_CHARS // 2
