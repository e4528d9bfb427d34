"""The queue: jobs take turns on each machine, so that they do not disturb each other's timing."""

import contextlib
import platform
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from ..errors import FullboreError
from ..launch.remote.hosts import parse_host
from ..results.history import HistoryEntry
from ..runs.events import WATCH
from ..storage import locks
from ..storage.folders import data_folder, make_private
from .orders import Order

HERE = ""  # this machine, beside the names of others


@dataclass(eq=False)
class QueuedJob:
    order: Order
    held: str = ""  # why it does not start until the user says so
    has_waited: bool = False  # if not, the user has only just asked for it, and is looking
    is_starting: bool = False
    stop_wanted: bool = False

    @property
    def machine(self) -> str:
        return machine_named(self.order.host)

    def start_if_free(self, read_runs: Callable[[], list[HistoryEntry]]) -> Path | None:
        """Returns the run file. The history is read again under a lock, as other windows take turns too."""
        with contextlib.ExitStack() as held:
            if self.machine == HERE:
                with contextlib.suppress(OSError):  # starting will say what is wrong with the folder
                    held.enter_context(locks.acquire(make_private(data_folder()) / ".turn.lock"))
            return None if self.machine in occupied_machines(read_runs()) else self.order.start()


def machine_named(host: str | None) -> str:
    """The same for every user and folder of one host."""
    try:
        return parse_host(host).destination.rpartition("@")[2] if host else HERE
    except FullboreError:
        return str(host)


def occupied_machines(runs: Iterable[HistoryEntry]) -> set[str]:
    """A watch occupies none, and nor does a run on another node that shares this home folder."""
    running = [run for run in runs if run.status == "running" and run.kind != WATCH]
    here = {HERE for run in running if run.hostname == platform.node()}
    return here | {machine_named(run.host) for run in running if run.host}


def whose_turn(entries: Iterable[QueuedJob], occupied: set[str]) -> list[QueuedJob]:
    """The first job for each free machine. One that is held lets the others pass."""
    entries = list(entries)
    taken = occupied | {entry.machine for entry in entries if entry.is_starting}
    first: dict[str, QueuedJob] = {}
    for entry in entries:
        if not entry.held and entry.machine not in taken:
            first.setdefault(entry.machine, entry)
    return list(first.values())
