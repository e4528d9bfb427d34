"""Finding the table files that a user names, telling their formats, and surveying them."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from ...errors import FullboreError
from ...files import content_suffix, expand_paths, open_text
from ...files.formats import format_by_name, format_of
from ...files.lines import plain_text
from ...progress.reporting import note
from ...storage.changes import unchanging
from ...units import plural
from ..staging import CachedFolder, in_threads, stage
from .delimited import DelimitedFile
from .files import Request, Survey, TableFile
from .ipc import ArrowFile
from .jsonlines import JsonLinesFile
from .parquet import ParquetFile

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_LAYOUT = 3
_GLANCE_CHARS = 1 << 20
_READERS = {"parquet": ParquetFile, "arrow": ArrowFile, "jsonl": JsonLinesFile}


def find_tables(paths: Paths) -> list[Path]:
    """The files that `paths` name, each once. What a folder holds besides tables is left out, with a note."""
    found: dict[Path, Path] = {}
    others: list[Path] = []
    for name in [paths] if isinstance(paths, str | os.PathLike) else paths:
        if not isinstance(name, str | os.PathLike):
            raise FullboreError(f"{name!r:.60} is not a file, a folder or a glob.", field="paths")
        files = expand_paths(name, field="paths")
        if os.path.isdir(os.path.expanduser(name)):
            tables = dict.fromkeys(filter(_looks_like_table, files))
            if not tables:
                raise FullboreError(
                    f"The folder {name} holds no parquet, Arrow, CSV or JSON Lines file.", field="paths"
                )
            others += [file for file in files if file not in tables]
            files = tables
        for file in files:
            found.setdefault(file.resolve(), file.absolute())
    if not found:
        raise FullboreError("No files were given.", field="paths")
    if others:
        note(f"Left out {plural(len(others), 'file')} of no table format, such as {others[0]}.", warning=True)
    return list(found.values())


def open_tables(
    paths: Sequence[Path], request: Request, workers: int
) -> tuple[list[TableFile], CachedFolder | None]:
    """Each file surveyed, and the cached folder that they need. Only parquet is not read through once."""
    with unchanging(paths):
        formats = {path: _READERS.get(format_of(path), DelimitedFile) for path in paths}
        parquet = [path for path in paths if formats[path] is ParquetFile]
        files: list[TableFile] = in_threads(lambda path: ParquetFile(path, request), parquet, workers)
        staged = None
        if others := {path: kind for path, kind in formats.items() if kind is not ParquetFile}:
            scanned, staged = _open_scanned(others, request, workers)
            files += scanned
    by_path = {file.path: file for file in files}
    return [by_path[path] for path in paths], staged


def _open_scanned(
    formats: Mapping[Path, Any], request: Request, workers: int
) -> tuple[list[TableFile], CachedFolder]:
    """Files without a footer. They share one entry of the cache, as there may be thousands."""
    paths = list(formats)

    def scan(folder: Path, index: int) -> Survey:
        path, copy = paths[index], folder / f"{index}.txt"
        if formats[path] is ArrowFile:
            return ArrowFile.scan(path, request)
        plain, notes = plain_text(path, request.hints.encoding, copy)
        survey = formats[path].scan(path, plain, request)
        survey.notes[:0] = notes
        return survey

    def build(folder: Path) -> None:
        surveys = in_threads(lambda index: scan(folder, index), range(len(paths)), workers)
        (folder / "surveys").write_bytes(msgspec.msgpack.encode(surveys))

    staged = stage("tables", build, sources=paths, key=[_LAYOUT, msgspec.to_builtins(request)])
    surveys = staged.read("surveys", list[Survey])
    files = []
    for index, (path, survey) in enumerate(zip(paths, surveys, strict=True)):
        copy = staged.path / f"{index}.txt"
        files.append(formats[path](path, survey, copy) if copy.exists() else formats[path](path, survey))
    return files, staged


def _looks_like_table(path: Path) -> bool:
    if content_suffix(path) != ".json":
        return format_by_name(path) != "text" or format_of(path) in ("parquet", "arrow")
    with open_text(path, announce=lambda _: None) as text:
        line = text.read(_GLANCE_CHARS).lstrip().partition("\n")[0]
    try:  # Spark's JSON Lines, and not a description of the dataset
        return isinstance(json.loads(line), dict)
    except (ValueError, RecursionError):
        return line.startswith("{") and len(line) > _GLANCE_CHARS // 2
