"""Delta, Iceberg and Hudi tables, whose folders also hold the files of rows that were replaced or deleted."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote

from ...errors import FullboreError
from ...files.remote import AnyPath, RemotePath
from ...progress.reporting import note
from .files import one_line

_DELTA_LOG = "_delta_log"
# What marks each kind of table, below its folder.
_MARKS = {"a Delta": _DELTA_LOG, "a Hudi": ".hoodie", "an Iceberg": "metadata/*.metadata.json"}
# The features of Delta's protocol under which a live file holds just the table's rows, by their own names.
_PLAIN_FEATURES = {"timestampNtz", "v2Checkpoint", "vacuumProtocolCheck"}


class _Lake(NamedTuple):
    kind: str
    folder: Path | str


def live_files(files: Sequence[AnyPath]) -> Sequence[AnyPath]:
    """Of the files in a folder or a glob, those that are not left over from earlier versions of a table."""
    lakes = _lakes(files)
    for lake in lakes:
        if lake.kind != "a Delta" or not isinstance(lake.folder, Path):
            raise _refusal(lake, "give the list of its live files")
        live = _live_in_delta(lake)
        files = [f for f in files if not _is_in(f, lake.folder) or Path(str(f)).resolve() in live]
        if not files:
            raise FullboreError(f"No live file of the Delta table {lake.folder} was named.", field="paths")
    return files


def warn_of_lake(file: AnyPath) -> None:
    """Files that were named one by one are read as they are. But a shell may have named them."""
    for lake in _lakes([file]):
        note(
            f"{file} is part of {lake.kind} table, and is read even if its rows were replaced or deleted.",
            warning=True,
        )


def _lakes(files: Sequence[AnyPath]) -> list[_Lake]:
    local = [file.absolute().parent for file in files if isinstance(file, Path)]
    if local:
        folders = sorted({folder for parent in set(local) for folder in (parent, *parent.parents)})
        return [_Lake(kind, at) for at in folders for kind, mark in _MARKS.items() if _has(at, mark)]
    for file in files:
        if _DELTA_LOG in file.parts or str(file).endswith(".metadata.json"):
            kind = "a Delta" if _DELTA_LOG in file.parts else "an Iceberg"
            return [_Lake(kind, str(file).rsplit("/", 2)[0])]
    first = files[0]
    assert isinstance(first, RemotePath)
    above = ((kind, first.has_above(mark)) for kind, mark in _MARKS.items() if "*" not in mark)
    return [_Lake(kind, folder) for kind, folder in above if folder]


def _has(folder: Path, mark: str) -> bool:
    try:
        return any(folder.glob(mark)) if "*" in mark else (folder / mark).is_dir()
    except OSError:
        return False


def _is_in(file: AnyPath, folder: Path) -> bool:
    return isinstance(file, Path) and file.absolute().is_relative_to(folder)


def _live_in_delta(lake: _Lake) -> set[Path]:
    try:
        import deltalake  # pyright: ignore[reportMissingImports]
    except ModuleNotFoundError:
        raise _refusal(lake, "run `pip install deltalake`, and its live rows will be read") from None
    try:
        table: Any = deltalake.DeltaTable(lake.folder)
        protocol, facts = table.protocol(), table.metadata()
        names = [unquote(name) for name in table.get_add_actions().column("path").to_pylist()]
    except Exception as error:
        raise _refusal(lake, f"mend its log, which cannot be read ({one_line(error)})") from error
    features = set[str](protocol.reader_features or ()) - _PLAIN_FEATURES - {"columnMapping"}
    if facts.configuration.get("delta.columnMapping.mode", "none") != "none":
        features.add("columnMapping")
    if any(f"{key}=" not in unquote(name) for name in names for key in facts.partition_columns):
        features.add("partitions without folders")
    if features:
        raise _refusal(lake, f"export it to plain parquet, because it uses {', '.join(sorted(features))}")
    live = {Path(lake.folder, name).resolve() for name in names}
    if gone := [file for file in live if not file.is_file()]:
        raise FullboreError(f"The Delta table {lake.folder} needs {gone[0]}, which is gone.", field="paths")
    return live


def _refusal(lake: _Lake, advice: str) -> FullboreError:
    return FullboreError(
        f"{lake.folder} is {lake.kind} table, which also keeps replaced and deleted rows: {advice}.",
        field="paths",
    )
