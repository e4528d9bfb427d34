"""The jobs that wait, and whose turn it is."""

import platform
from collections.abc import Iterable
from dataclasses import dataclass

from ...core.errors import FullboreError
from ...core.launch.remote.hosts import parse_host
from ...core.results.history import HistoryEntry
from .orders import Order

HERE = ""  # this machine, beside the names of others


@dataclass(eq=False)
class Waiting:
    order: Order
    held: str = ""  # why it does not start until the user says so
    has_waited: bool = False  # if not, the user has only just asked for it, and is looking
    is_starting: bool = False
    stop_wanted: bool = False

    @property
    def machine(self) -> str:
        return machine_named(self.order.host)


def machine_named(host: str | None) -> str:
    """The same for every user and folder of one host."""
    try:
        return parse_host(host).destination.rpartition("@")[2] if host else HERE
    except FullboreError:
        return str(host)


def occupied_machines(runs: Iterable[HistoryEntry]) -> set[str]:
    """A watch occupies none, and nor does a run on another node that shares this home folder."""
    running = [run for run in runs if run.status == "running" and run.kind != "watch"]
    here = {HERE for run in running if run.hostname == platform.node()}
    return here | {machine_named(run.host) for run in running if run.host}


def whose_turn(entries: Iterable[Waiting], occupied: set[str]) -> list[Waiting]:
    """The first job for each free machine. One that is held lets the others pass."""
    entries = list(entries)
    taken = occupied | {entry.machine for entry in entries if entry.is_starting}
    first: dict[str, Waiting] = {}
    for entry in entries:
        if not entry.held and entry.machine not in taken:
            first.setdefault(entry.machine, entry)
    return list(first.values())
