"""The runs on this machine: listing, finding, naming and deleting them."""

import contextlib
import os
import re
import shutil
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Any

import msgspec

from .. import units
from ..errors import FullboreError
from ..runs.events import RunEnded, Status, TrialEnded, TrialStarted
from ..runs.file import SUFFIX, RunReader
from ..storage import locks
from ..storage.folders import runs_folder
from .run_figures import RunFigures, read_figures
from .run_names import names_file, one_line, set_run_name
from .script_copies import forget_scripts

RUN_HEADINGS = ("Id", "Name", "Job", "Status", "Time", "Speed", "Cores busy", "Cause", "Use")

_INPUT_FIELDS = ("model", "corpus", "paths", "file", "factory")
_WAY_FIELDS = ("engine", "method", "schedule", "reader")
_SUMMARY_LENGTH = 200
_END_BYTES = 1024  # of a file's start and of its end, in which its trial nearly always starts and ends
_MILESTONE = re.compile(rb'\{"event":"(?:trial-started|trial-ended|run-ended)".*')
_decode_milestone = msgspec.json.Decoder(TrialStarted | TrialEnded | RunEnded).decode


class HistoryEntry(msgspec.Struct, frozen=True, kw_only=True):
    id: str
    name: str | None = None
    status: Status
    run_file: str
    created: str
    kind: str
    summary: str  # the job in a few words
    is_sweep: bool
    workers: int | None  # None for a sweep or a watch
    wall_s: float | None  # of the job, as in its result
    hostname: str
    host: str | None  # as it was given to --host
    simulated: bool
    usable_cores: int
    figures: RunFigures | None = None  # None until `analysis.add_figures` has come to the run

    @property
    def lacks_figures(self) -> bool:
        return self.figures is None and self.status != "running"


class History:
    """Lists the runs again and again, and reads only the files that have changed in between."""

    def __init__(self) -> None:
        self.problem: str | None = None  # why the runs have no names
        self._known: dict[str, tuple[tuple[int, int], float, HistoryEntry]] = {}

    def entries(self) -> list[HistoryEntry]:
        """Newest first. Only the first and last lines of each file are read."""
        known, figures = {}, read_figures()
        for file in _run_files():
            try:
                status = file.stat()
                stamp, before = (status.st_size, status.st_mtime_ns), self._known.get(file.name)
                if before and before[0] == stamp and before[2].wall_s is not None:
                    _, created_s, entry = before
                else:
                    entry = entry_of(Path(file.path))
                    created_s = datetime.fromisoformat(entry.created).timestamp()
                own = figures.get(file.name)
                if own and own != entry.figures and own.file_bytes == status.st_size:
                    entry = msgspec.structs.replace(entry, figures=own)
                known[file.name] = stamp, created_s, entry
            except (FullboreError, OSError, ValueError, OverflowError):
                continue  # foreign, deleted meanwhile, or so new that it has no header yet
        self._known = known
        try:
            names, self.problem = names_file().read().names, None
        except FullboreError as error:
            names, self.problem = {}, str(error)
        return [
            msgspec.structs.replace(entry, name=one_line(names[entry.id])) if entry.id in names else entry
            for _, _, entry in sorted(known.values(), key=lambda found: found[1], reverse=True)
        ]


def list_runs() -> list[HistoryEntry]:
    """Newest first."""
    return History().entries()


def run_files() -> list[Path]:
    """The history's files, unread, with the one that was written to last coming first."""
    times = {}
    for file in _run_files():
        with contextlib.suppress(OSError):
            times[file.path] = file.stat().st_mtime_ns
    return [Path(path) for path in sorted(times, key=lambda path: (times[path], path), reverse=True)]


def entry_of(run_file: Path) -> HistoryEntry:
    """One run, without its name."""
    reader = RunReader(run_file)
    header, milestones, is_live = reader.header, _milestones(run_file), False
    ending = milestones.get(RunEnded)
    if ending is None:
        is_live = reader.is_live()  # asked first: a writer that is gone by then has written all it will
        ending = reader.ending()
    kind, workers = one_line(str(header.spec.get("kind"))), header.spec.get("workers")
    if header.sweep or header.is_watch:
        workers = None
    elif not isinstance(workers, int):
        workers = header.machine.usable_cores
    status = ending.status if ending else "running" if is_live else "interrupted"
    wall_s = ending.t if ending else None
    if ending and not header.sweep and {TrialStarted, TrialEnded} <= milestones.keys():
        wall_s = round(milestones[TrialEnded].t - milestones[TrialStarted].t, 6)
    return HistoryEntry(
        id=header.id,
        # Stopping a watch is how it usually ends, and cuts nothing short.
        status="finished" if header.is_watch and status == "cancelled" else status,
        run_file=str(run_file),
        created=header.created,
        kind=kind,
        summary=job_summary(header.spec, is_sweep=header.sweep is not None),
        is_sweep=header.sweep is not None,
        workers=workers,
        wall_s=wall_s,
        hostname=header.machine.hostname,
        host=header.host,
        simulated=header.simulated,
        usable_cores=header.machine.usable_cores,
    )


def job_summary(spec: dict[str, Any], *, is_sweep: bool = False) -> str:
    """A job in a few words, such as `tune doc2vec reviews.txt (iterable)`. It needs no code of the kind."""
    kind = spec.get("kind")
    if kind == "watch":
        words = [kind, spec.get("program"), f"({spec.get('pid')})"]
    elif kind == "command":
        words = [_last_part(word) if os.path.isabs(word) else word for word in _texts(spec.get("command"))]
    else:
        inputs = [_last_part(path) for name in _INPUT_FIELDS for path in _texts(spec.get(name))]
        ways = [f"({way})" for name in _WAY_FIELDS if (way := spec.get(name)) not in (None, "auto")]
        words = [kind, *inputs[:2], *([f"and {len(inputs) - 2} more"] if len(inputs) > 2 else []), *ways]
    text = one_line(" ".join(map(str, ["tune", *words] if is_sweep else words))[: 4 * _SUMMARY_LENGTH])
    return _shortened(text, _SUMMARY_LENGTH)


def run_row(entry: HistoryEntry) -> tuple[str, ...]:
    """The cells under `RUN_HEADINGS`."""
    place = f" on {one_line(entry.host)}" if entry.host else ""
    job = _shortened(entry.summary, 50) + place + (", simulated" if entry.simulated else "")
    return (
        one_line(entry.id),
        entry.name or "",
        job,
        entry.status,
        units.duration(entry.wall_s),
        *figure_cells(entry),
    )


def figure_cells(entry: HistoryEntry) -> tuple[str, str, str, str]:
    """The speed, the busy cores, the cause and the recommended count. What a run lacks is empty."""
    own = entry.figures or RunFigures(file_bytes=0)
    return (
        one_line(units.rate(own.items_per_s, own.item_unit or "items")) if own.items_per_s else "",
        "" if own.busy_cores is None else busy_of(own.busy_cores, entry.usable_cores),
        one_line(own.cause or ""),
        "" if own.recommended_workers is None else units.plural(own.recommended_workers, "worker"),
    )


def busy_of(busy_cores: float | None, usable_cores: int) -> str:
    """Such as "1.9 of 2", to stand under a heading that names the cores."""
    return units.cores(busy_cores, usable_cores).removesuffix("s").removesuffix(" core")


def find_run(run: str | os.PathLike[str]) -> Path:
    """The run file for a path, an id, `last`, or a name or a part of an id that only one run has."""
    if not isinstance(run, str | os.PathLike):
        raise FullboreError(
            f"A run is named by its id or its run file's path, not by a {type(run).__name__}."
        )
    name = os.fspath(run)
    for path in (Path(name), runs_folder() / (name + SUFFIX)):
        if os.path.isfile(path):
            return path.absolute()
    entries = list_runs()
    named = entries[:1] if name == "last" else [entry for entry in entries if entry.name == name]
    if len(named) > 1:
        raise FullboreError(f"{len(named)} runs are named {name!r}: give the id of one.")
    matches = named or [entry for entry in entries if name and name in entry.id]
    if len(matches) > 1:
        raise FullboreError(f"{len(matches)} runs have {name!r} in their id: give more of it.")
    if not matches:
        raise FullboreError(f"There is no run or run file {name!r}: `fullbore runs` lists the history.")
    return Path(matches[0].run_file)


def rename_run(run_file: Path, name: str) -> None:
    """Name a run, which may still be going. A blank name takes its name away."""
    set_run_name(RunReader(run_file).header.id, name)


def delete_run(run_file: Path) -> None:
    delete_runs([run_file])


def delete_runs(paths: Iterable[Path]) -> None:
    """Remove runs from the history, but not what their jobs wrote. If one is still going, none goes."""
    ids = {path: RunReader(path).header.id for path in paths if path.exists()}
    for path, run_id in ids.items():
        if path.parent.resolve() != runs_folder().resolve():
            raise FullboreError(f"{path} is not in the history, so it is left alone.")
        if locks.is_held(path):
            raise FullboreError(f"Run {run_id} is still going: stop it before you delete it.")
    try:
        for path in ids:
            path.unlink(missing_ok=True)
    except OSError as error:
        raise FullboreError(f"Cannot delete {error.filename}: {error.strerror}.") from error
    _remove_companions({path.stem for path in ids})
    forget_scripts(path.stem for path in ids)
    with contextlib.suppress(FullboreError):  # a name that is left over does no harm
        if not names_file().read().names.keys().isdisjoint(ids.values()):
            with names_file().changing() as record:
                for run_id in ids.values():
                    record.names.pop(run_id, None)


def _remove_companions(stems: set[str]) -> None:
    """What a killed supervisor left beside its run file."""
    for path in runs_folder().glob("*"):
        if path.stem in stems and path.suffix != SUFFIX:
            shutil.rmtree(path, ignore_errors=True)
            with contextlib.suppress(OSError):
                path.unlink()


def _run_files() -> list[os.DirEntry[str]]:
    try:
        with os.scandir(runs_folder()) as files:
            return [file for file in files if file.name.endswith(SUFFIX) and file.is_file()]
    except OSError:
        return []


def _milestones(run_file: Path) -> dict[type, Any]:
    """The trial's start and end and the run's end, by their types, if they are in their usual places."""
    with open(run_file, "rb") as file:
        file.readline()
        head = file.read(_END_BYTES)
        file.seek(max(0, file.seek(0, os.SEEK_END) - _END_BYTES))
        tail = file.read().rstrip()
    found = {}
    for line in _MILESTONE.findall(head + b"\n" + tail):
        with contextlib.suppress(ValueError):
            event = _decode_milestone(line)
            if not isinstance(event, RunEnded) or tail.endswith(line):  # a sweep may have gone on since
                found[type(event)] = event
    return found


def _texts(value: object) -> list[str]:
    return [str(item) for item in value] if isinstance(value, list | tuple) else [str(value)] if value else []


def _last_part(path: str) -> str:
    return os.path.basename(path.rstrip("/\\")) or path


def _shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 3] + "..."
