"""The history as rows of a table: what each cell says, searching and sorting."""

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from ....core import units
from ....core.results.history import HistoryEntry, figure_cells


class Column(NamedTuple):
    heading: str
    text: Callable[[HistoryEntry], str]
    key: Callable[[HistoryEntry], Any]  # to sort by; None goes last either way
    widest: str = ""  # a text to size the column by; none takes what room is left
    is_number: bool = False
    rank: int = 0  # in a narrow window, the columns of the highest rank give way


def title(entry: HistoryEntry) -> str:
    return f"{entry.name}  ·  {entry.summary}" if entry.name else entry.summary


def started(created: str) -> str:
    """A run's start, in this machine's time zone."""
    try:
        moment = datetime.fromisoformat(created).astimezone()
    except (ValueError, OverflowError, OSError):
        return units.UNAVAILABLE
    today = datetime.now().date()
    day = {today: "Today", today - timedelta(days=1): "Yesterday"}.get(moment.date(), f"{moment:%Y-%m-%d}")
    return f"{day} {moment:%H:%M}"


def _machine(entry: HistoryEntry) -> str:
    return "simulated" if entry.simulated else entry.host or entry.hostname


def _workers(entry: HistoryEntry) -> str:
    if best := _figure(entry, "recommended_workers"):
        return f"use {best:,}"
    return "sweep" if entry.is_sweep else "" if entry.workers is None else f"{entry.workers:,}"


def _figure(entry: HistoryEntry, name: str) -> Any:
    return entry.figures and getattr(entry.figures, name)


def _time(entry: HistoryEntry) -> str:
    return "" if entry.wall_s is None else units.duration(entry.wall_s)


COLUMNS = (
    Column("Run", title, lambda entry: title(entry).casefold()),
    Column(
        "Started",
        lambda entry: started(entry.created),
        lambda entry: datetime.fromisoformat(entry.created).timestamp(),
        "2026-12-28 20:00",
        rank=3,
    ),
    Column("Status", lambda entry: entry.status, lambda entry: entry.status, "interrupted", rank=1),
    Column(
        "Workers", _workers, lambda e: e.workers or _figure(e, "recommended_workers"), "Workers ▾", True, 2
    ),
    Column("Time", _time, lambda entry: entry.wall_s, "59 min 59 s", True),
    Column(
        "Speed", lambda e: figure_cells(e)[0], lambda e: _figure(e, "items_per_s"), "8.88 M words/s", True, 4
    ),
    Column(
        "Cores busy",
        lambda e: figure_cells(e)[1],
        lambda e: _figure(e, "busy_cores"),
        "Cores busy ▾",
        True,
        1,
    ),
    Column("Cause", lambda e: figure_cells(e)[2], lambda e: _figure(e, "cause"), "oversubscribed"),
    Column("Machine", _machine, lambda entry: _machine(entry).casefold(), "workstation-12", rank=5),
)
RUN, STARTED, STATUS, CAUSE = 0, 1, 2, 7


def arranged(
    entries: list[HistoryEntry], search: str, column: int, *, descending: bool
) -> list[HistoryEntry]:
    """The entries that have every word of `search`, sorted by a column. Ties keep their order."""
    if words := search.casefold().split():
        entries = [e for e in entries if (text := _searched(e)) and all(word in text for word in words)]
    keyed = [(COLUMNS[column].key(entry), entry) for entry in entries]
    known = sorted((pair for pair in keyed if pair[0] is not None), key=lambda p: p[0], reverse=descending)
    return [entry for _, entry in known] + [entry for key, entry in keyed if key is None]


def _searched(entry: HistoryEntry) -> str:
    facts = (
        title(entry),
        entry.kind,
        entry.status,
        entry.id,
        entry.created[:10],
        _machine(entry),
        _figure(entry, "cause") or "",
    )
    return f"{' '.join(facts)}{' sweep' if entry.is_sweep else ''}".casefold()
