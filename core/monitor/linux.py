"""Reading a process tree from /proc."""

import os

from . import procfs
from .memory import MemoryMeter
from .procfs import Stat
from .readings import ThreadReading, Totals, TreeReading


class LinuxProbe:
    """Under a root that is a subreaper the totals are complete. Under any other, orphans' times are lost."""

    def __init__(self, root: int, *, include_root: bool = False) -> None:
        self._root = root
        self._include_root = include_root
        self._tick_s = 1 / os.sysconf("SC_CLK_TCK")
        self._memory = MemoryMeter()
        self.memory_basis = self._memory.basis
        stat = _stat(root)
        self._started: dict[int, int] = {root: stat.start_ticks} if stat else {}  # parents before children
        self._seen: set[tuple[str, int]] = set()
        self._threads: dict[int, ThreadReading] = {}

    def read(self) -> TreeReading:
        self._find_newcomers()
        # Parents are read first. A child that is reaped meanwhile is then missed once, never counted twice.
        stats = {
            pid: stat
            for pid, began in self._started.items()
            if (stat := _stat(pid)) and stat.start_ticks == began
        }
        self._started = {pid: stat.start_ticks for pid, stat in stats.items()}
        job = {pid: stat for pid, stat in stats.items() if self._include_root or pid != self._root}
        ticks = sum(stat.reaped_ticks for stat in stats.values()) + sum(
            stat.own_ticks for stat in job.values()
        )
        io = [table for pid in stats if (table := procfs.parse_table(procfs.read(f"/proc/{pid}/io")))]
        self._threads = {tid: thread for pid in job for tid, thread in self._read_threads(pid).items()}
        return TreeReading(
            programs={pid: (stat.name, stat.parent) for pid, stat in job.items() if stat.state != "Z"},
            totals=Totals(
                cpu_s=ticks * self._tick_s,
                read_bytes=sum(table.get(b"read_bytes", 0) for table in io) if io else None,
                written_bytes=sum(table.get(b"write_bytes", 0) for table in io) if io else None,
                major_faults=sum(stat.major_faults for stat in stats.values()),
                sent_bytes=sum(table.get(b"wchar", 0) for table in io) if io else None,
            ),
            memory=self._memory.read(_with_own_memory(job)),
            threads=self._threads,
            cores=procfs.parse_core_times(procfs.read("/proc/stat")),
            shm_used_share=_shm_used_share(),
        )

    def thread_id(self, native_id: int) -> int:
        return native_id

    def other_programs(self) -> dict[tuple[int, str], float]:
        """The CPU seconds so far of each process outside the tree, by its id and name."""
        pids = {int(name) for name, _ in self._seen} - self._started.keys() - {os.getpid()}
        return {(pid, stat.name): stat.own_ticks * self._tick_s for pid in pids if (stat := _stat(pid))}

    def _find_newcomers(self) -> None:
        """Look only at processes that are new: one that is outside the tree can never come to be in it."""
        with os.scandir("/proc") as entries:
            # The inode tells a new process from an old one that had the same id.
            present = {(entry.name, entry.inode()) for entry in entries if entry.name.isdigit()}
        waiting = {int(name): stat for name, _ in present - self._seen if (stat := _stat(int(name)))}
        self._seen = present
        if self._include_root:
            waiting.pop(os.getpid(), None)  # a notebook may watch itself, and so be this process's parent
        while found := [pid for pid, stat in waiting.items() if stat.parent in self._started]:
            self._started |= {pid: waiting.pop(pid).start_ticks for pid in found}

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
                threads[tid] = before  # still asleep, which saves the slower read
            elif stat := procfs.parse_stat(procfs.read(f"/proc/{pid}/task/{tid}/stat")):
                counters = times or self._without_schedstat(f"/proc/{pid}/task/{tid}", stat)
                blocked_on = _blocked_on(f"/proc/{pid}/task/{tid}") if stat.state == "S" else None
                threads[tid] = ThreadReading(pid, stat.state, stat.core, *counters, blocked_on, stat.name)
        return threads

    def _without_schedstat(self, task: str, stat: Stat) -> tuple[int, None, int | None]:
        status = procfs.parse_table(procfs.read(f"{task}/status"))
        switches = status.get(b"voluntary_ctxt_switches", 0) + status.get(b"nonvoluntary_ctxt_switches", 0)
        return round(stat.own_ticks * self._tick_s * 1e9), None, switches or None


def _stat(pid: int) -> Stat | None:
    return procfs.parse_stat(procfs.read(f"/proc/{pid}/stat"))


def _with_own_memory(stats: dict[int, Stat]) -> dict[int, int]:
    """Each one's faults. A child between vfork and exec is left out: it shows its parent's memory."""

    def borrows(child: Stat) -> bool:
        parent = stats.get(child.parent)
        return parent is not None and parent.state == "D" and parent.virtual_bytes == child.virtual_bytes

    return {pid: stat.minor_faults for pid, stat in stats.items() if not borrows(stat)}


def _blocked_on(task: str) -> str | None:
    kind = procfs.parse_wait(procfs.read(f"{task}/wchan"))
    return procfs.parse_lock_wait(procfs.read(f"{task}/syscall")) if kind == "lock" else kind


def _shm_used_share() -> float | None:
    """How full /dev/shm is. DataLoader workers and `multiprocessing` pass their data through it."""
    try:
        space = os.statvfs("/dev/shm")
        return round(1 - space.f_bavail / space.f_blocks, 3)
    except (OSError, ZeroDivisionError):
        return None
