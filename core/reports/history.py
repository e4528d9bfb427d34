"""The runs on this machine, and finding one by what a user typed."""

import contextlib
import os
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from ..errors import FullboreError
from ..runs.events import Status
from ..runs.file import SUFFIX, RunReader
from ..storage.folders import runs_folder


class HistoryEntry(Struct, frozen=True, kw_only=True):
    id: str
    status: Status
    run_file: str
    created: str
    kind: str
    is_sweep: bool
    wall_s: float | None


def list_runs() -> list[HistoryEntry]:
    """Newest first. Only the first and last line of each file are read."""
    dated = []
    for path in runs_folder().glob(f"*{SUFFIX}"):
        # A file may be foreign, deleted meanwhile, or so new that it has no header yet.
        with contextlib.suppress(FullboreError, OSError, ValueError):
            entry = _entry(RunReader(path))
            dated.append((datetime.fromisoformat(entry.created).timestamp(), entry))
    return [entry for _, entry in sorted(dated, key=lambda pair: pair[0], reverse=True)]


def find_run(run: str | os.PathLike[str]) -> Path:
    """The run file for a path, an id, a part of an id that only one run has, or `last`."""
    if not isinstance(run, str | os.PathLike):
        raise FullboreError(
            f"A run is named by its id or its run file's path, not by a {type(run).__name__}."
        )
    name = os.fspath(run)
    for path in (Path(name), runs_folder() / (name + SUFFIX)):
        if os.path.isfile(path):
            return path.absolute()
    entries = list_runs()
    matches = entries[:1] if name == "last" else [entry for entry in entries if name and name in entry.id]
    if len(matches) > 1:
        raise FullboreError(f"{len(matches)} runs have {name!r} in their id: give more of it.")
    if not matches:
        raise FullboreError(f"There is no run or run file {name!r}: `fullbore runs` lists the history.")
    return Path(matches[0].run_file)


def _entry(reader: RunReader) -> HistoryEntry:
    is_live = reader.is_live()
    ending = reader.ending()
    return HistoryEntry(
        id=reader.header.id,
        status=ending.status if ending else "running" if is_live else "interrupted",
        run_file=str(reader.path),
        created=reader.header.created,
        kind=str(reader.header.spec.get("kind")),
        is_sweep=reader.header.sweep is not None,
        wall_s=ending.t if ending else None,
    )
