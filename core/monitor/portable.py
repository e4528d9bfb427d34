"""Following a process tree on a system without /proc. `windows` and `macos` say how each is read.

Neither tells how long a thread waited for a core, what it is blocked on, or which core it ran on. Memory is
the sum of resident sizes, which counts a shared page once for each process.
"""

import abc
import os
from collections import defaultdict
from collections.abc import Iterable, Set
from typing import NamedTuple

import psutil

from .readings import CoreTimes, Memory, ThreadReading, Totals, TreeReading

_NO_CORE = -1


class ProcessEntry(NamedTuple):
    pid: int
    parent: int
    created: float  # on any clock. With the id, it tells a process from a later one that has the same id
    name: str
    cpu_s: float
    resident_bytes: int


class ThreadEntry(NamedTuple):
    native_id: int
    state: str  # as Linux spells it
    running_ns: int
    name: str = ""


class PortableProbe(abc.ABC):
    """A process is followed from when it is first seen, even if its parent then exits."""

    memory_basis = "rss"

    def __init__(self, root: int, *, include_root: bool = False) -> None:
        self._root = root
        self._include_root = include_root
        self._members: dict[int, ProcessEntry] | None = None  # parents before children
        self._ended_cpu_s = 0.0  # as each was last seen
        self._main_threads: dict[int, int] = {}  # each process's, by the system's id
        self._aliases: dict[int, int] = {}

    @abc.abstractmethod
    def processes(self, members: Set[int] | None = None) -> dict[int, ProcessEntry]:
        """Every process that can be read. Given the tree's `members`, those and the new ones will do."""

    @abc.abstractmethod
    def threads(self, pid: int) -> list[ThreadEntry]:
        """The oldest first."""

    @abc.abstractmethod
    def counted_cpu_s(self, job: Iterable[ProcessEntry]) -> float:
        """The job's time as far as the system adds it up, with that of processes too brief to be seen."""

    def helpers(self, job: Iterable[ProcessEntry]) -> set[int]:
        """Those that the system adds to a job, and that do none of its work."""
        return set()

    def thread_id(self, native_id: int) -> int:
        """A process's first thread is recorded under the process's own id, as on Linux."""
        return self._aliases.get(native_id, native_id)

    def other_programs(self) -> dict[tuple[int, str], float]:
        """The CPU seconds so far of each process outside the tree, by its id and name."""
        ours = {os.getpid(), *(self._members or ())}
        return {(pid, each.name): each.cpu_s for pid, each in self.processes().items() if pid not in ours}

    def read(self) -> TreeReading:
        members = self._follow(self.processes({self._root, *(self._members or ())}))
        job = [each for each in members.values() if self._include_root or each.pid != self._root]
        helpers = self.helpers(job)
        shown = [each for each in job if each.pid not in helpers]
        parents: dict[int, int] = {}
        for each in job:
            parents[each.pid] = (
                parents.get(each.parent, each.parent) if each.parent in helpers else each.parent
            )
        return TreeReading(
            programs={each.pid: (each.name, parents[each.pid]) for each in shown},
            totals=Totals(max(self._ended_cpu_s + sum(each.cpu_s for each in job), self.counted_cpu_s(job))),
            memory=Memory(sum(each.resident_bytes for each in shown) or None),
            threads=self._read_threads(shown),
            cores=dict(enumerate(map(_core_times, psutil.cpu_times(percpu=True)))),
        )

    def _follow(self, present: dict[int, ProcessEntry]) -> dict[int, ProcessEntry]:
        if self._members is None:
            self._members = {self._root: present[self._root]} if self._root in present else {}
        members = {}
        for pid, before in self._members.items():
            if (now := present.get(pid)) and now.created == before.created:
                members[pid] = now
            elif self._include_root or pid != self._root:
                self._ended_cpu_s += before.cpu_s
        children = defaultdict(list)
        for each in present.values():
            # A notebook may watch itself, and so be this process's parent.
            if each.pid not in members and each.pid != os.getpid():
                children[each.parent].append(each)
        # Windows goes on naming a parent that has exited, and may give its id to a later process.
        parents = [*members.values(), *(each for pid, each in self._members.items() if pid not in present)]
        for parent in parents:
            born = [each for each in children.pop(parent.pid, ()) if each.created >= parent.created]
            members |= {each.pid: each for each in born}
            parents += born
        self._members = members
        return members

    def _read_threads(self, processes: list[ProcessEntry]) -> dict[int, ThreadReading]:
        readings, main_threads = {}, {}
        for pid, name in ((each.pid, each.name) for each in processes):
            for thread in self.threads(pid):
                main = main_threads.setdefault(pid, self._main_threads.get(pid, thread.native_id))
                self._aliases.pop(thread.native_id, None)  # Windows reuses ids
                if thread.native_id == main:
                    self._aliases[main] = pid
                tid = self.thread_id(thread.native_id)
                readings[tid] = ThreadReading(
                    pid, thread.state, _NO_CORE, thread.running_ns, None, None, None, thread.name or name
                )
        self._main_threads = main_threads
        return readings


def executable(process: psutil.Process) -> str:
    try:
        return process.exe()
    except OSError:  # under Wine
        return next(iter(process.cmdline()), "")


def _core_times(times: tuple[float, ...]) -> CoreTimes:
    """Windows also gives the time of interrupts, which is already part of the system's."""
    user, nice, system, idle = (getattr(times, name, 0.0) for name in ("user", "nice", "system", "idle"))
    return CoreTimes(user + nice + system, user + nice + system + idle)
