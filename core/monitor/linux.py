"""Reading a process tree from /proc."""

import os

from . import procfs
from .memory import MemoryMeter
from .procfs import Stat
from .readings import ThreadReading, TreeReading


class LinuxProbe:
    """The root must be a subreaper, so that nothing leaves its tree, and exited children's times reach it."""

    def __init__(self, root: int) -> None:
        self._root = root
        self._tick_s = 1 / os.sysconf("SC_CLK_TCK")
        self._memory = MemoryMeter()
        self.memory_basis = self._memory.basis
        self._members: list[int] = []  # parents before their children
        self._seen: set[tuple[str, int]] = set()
        self._threads: dict[int, ThreadReading] = {}

    def read(self) -> TreeReading:
        self._find_newcomers()
        # Parents are read first. A child that is reaped meanwhile is then missed once, never counted twice.
        root = _stat(self._root)
        stats: dict[int, Stat] = {}
        for pid in self._members:
            if (stat := _stat(pid)) and (stat.parent == self._root or stat.parent in self._members):
                stats[pid] = stat
        self._members = list(stats)
        ticks = (root.reaped_ticks if root else 0) + sum(s.own_ticks + s.reaped_ticks for s in stats.values())
        self._threads = {tid: thread for pid in stats for tid, thread in self._read_threads(pid).items()}
        memory_bytes, shared_bytes = self._memory.read(_with_own_memory(stats))
        return TreeReading(
            processes=sum(stat.state != "Z" for stat in stats.values()),
            cpu_s=ticks * self._tick_s,
            memory_bytes=memory_bytes,
            shared_bytes=shared_bytes,
            read_bytes=_disk_read_bytes([self._root, *stats]),
            threads=self._threads,
            cores=procfs.parse_core_times(procfs.read("/proc/stat")),
        )

    def _find_newcomers(self) -> None:
        """Look only at processes that are new: one that is outside the tree can never come to be in it."""
        with os.scandir("/proc") as entries:
            # The inode tells a new process from an old one that had the same id.
            present = {(entry.name, entry.inode()) for entry in entries if entry.name.isdigit()}
        waiting = {int(name): stat for name, _ in present - self._seen if (stat := _stat(int(name)))}
        self._seen = present
        inside = {self._root, *self._members}
        while found := [pid for pid, stat in waiting.items() if stat.parent in inside and pid not in inside]:
            self._members += found
            inside.update(found)

    def _read_threads(self, pid: int) -> dict[int, ThreadReading]:
        try:
            tids = [int(name) for name in os.listdir(f"/proc/{pid}/task")]
        except OSError:
            return {}
        threads = {}
        for tid in tids:
            times = procfs.parse_schedstat(procfs.read(f"/proc/{pid}/task/{tid}/schedstat"))
            before = self._threads.get(tid)
            if times and before and before.state == "S" and before.running_ns == times.running_ns:
                threads[tid] = before  # still asleep, which saves the dearer read
            elif stat := procfs.parse_stat(procfs.read(f"/proc/{pid}/task/{tid}/stat")):
                counters = times or (round(stat.own_ticks * self._tick_s * 1e9), None, None)
                threads[tid] = ThreadReading(pid, stat.state, stat.core, *counters)
        return threads


def _stat(pid: int) -> Stat | None:
    return procfs.parse_stat(procfs.read(f"/proc/{pid}/stat"))


def _with_own_memory(stats: dict[int, Stat]) -> list[int]:
    """Leave out a child between vfork and exec, which shows its suspended parent's memory as its own."""

    def borrows(child: Stat) -> bool:
        parent = stats.get(child.parent)
        return parent is not None and parent.state == "D" and parent.virtual_bytes == child.virtual_bytes

    return [pid for pid, stat in stats.items() if not borrows(stat)]


def _disk_read_bytes(pids: list[int]) -> int | None:
    counts = [procfs.parse_table(procfs.read(f"/proc/{pid}/io")).get(b"read_bytes") for pid in pids]
    return None if counts[0] is None else sum(count or 0 for count in counts)
