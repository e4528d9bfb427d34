"""Telling the formats of table files, and surveying them."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import msgspec

from ...files.formats import format_of
from ...files.lines import plain_text
from ...files.remote import AnyPath
from ...storage.changes import unchanging
from ..staging import CachedFolder, in_threads, stage
from .delimited import DelimitedFile
from .files import Request, Survey, TableFile
from .ipc import ArrowFile
from .jsonlines import JsonLinesFile
from .parquet import ParquetFile

REMOTE_READS = 8  # at a time. They wait for the network, and need no core

_LAYOUT = 4
_READERS = {"parquet": ParquetFile, "arrow": ArrowFile, "jsonl": JsonLinesFile}


def open_tables(
    paths: Sequence[AnyPath], request: Request, workers: int
) -> tuple[list[TableFile], CachedFolder | None]:
    """Each file surveyed, and the cached folder that they need. Only parquet is not read through once."""
    local = [path for path in paths if isinstance(path, Path)]
    with unchanging(local):
        formats = {path: _READERS.get(format_of(path), DelimitedFile) for path in local}
        parquet = [path for path in paths if not isinstance(path, Path) or formats[path] is ParquetFile]
        threads = workers if len(local) == len(paths) else max(workers, REMOTE_READS)
        files: list[TableFile] = in_threads(lambda path: ParquetFile(path, request), parquet, threads)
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
