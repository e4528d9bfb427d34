"""Reading a process tree through psutil, on systems without /proc.

Threads are not read, because asking macOS for another process's threads can be denied or hang. Memory is the
sum of resident sizes, which counts a shared page once for each process.
"""

import contextlib

import psutil

from .readings import CoreTimes, Memory, Totals, TreeReading


class PortableProbe:
    memory_basis = "rss"

    def __init__(self, root: int, *, include_root: bool = False) -> None:
        self._root = root
        self._include_root = include_root
        # A process's last reading stands after it exits, since these systems do not pass it to the parent.
        self._cpu_s: dict[psutil.Process, float] = {}
        self._read_bytes: dict[psutil.Process, int] = {}

    def other_programs(self) -> dict[tuple[int, str], float]:
        """Without threads, the load of other programs cannot be told from the job's."""
        return {}

    def read(self) -> TreeReading:
        resident_bytes, programs = [], {}
        with contextlib.suppress(psutil.Error):
            root = psutil.Process(self._root)
            for process in [root] * self._include_root + root.children(recursive=True):
                with contextlib.suppress(psutil.Error), process.oneshot():
                    self._cpu_s[process] = sum(process.cpu_times()[:2])
                    resident_bytes.append(process.memory_info().rss)
                    programs[process.pid] = process.name(), process.ppid()
                    if io_counters := getattr(process, "io_counters", None):
                        self._read_bytes[process] = io_counters().read_bytes
        cores = psutil.cpu_times(percpu=True)
        return TreeReading(
            programs=programs,
            totals=Totals(
                sum(self._cpu_s.values()), sum(self._read_bytes.values()) if self._read_bytes else None
            ),
            memory=Memory(sum(resident_bytes) or None),
            threads=None,
            cores={core: CoreTimes(sum(times) - times.idle, sum(times)) for core, times in enumerate(cores)},
        )
