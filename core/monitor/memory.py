"""A tree's memory on Linux, with each shared page counted once.

That figure is the sum of proportional set sizes (PSS). The kernel walks a process's page tables to give it,
about 10 ms a gigabyte, and holds the process up meanwhile. So it is read only as often as a small budget
allows, and carried forward in between by the change in anonymous pages, which costs nothing to read.
"""

import mmap
import time
from typing import NamedTuple

from . import procfs
from .readings import Memory

_BUDGET_SHARE = 0.005  # of one core
_SAVED_UP_S = 0.05  # the most that can be spent at once, so that a short job is measured closely


class _Measured(NamedTuple):
    anonymous_pages: int
    proportional_bytes: int
    shared_bytes: int
    swapped_bytes: int


class MemoryMeter:
    def __init__(self) -> None:
        self.basis = "pss" if procfs.read("/proc/self/smaps_rollup") else "rss"
        self._measured: dict[int, _Measured] = {}
        self._credit_s = _SAVED_UP_S
        self._credited_at = time.monotonic()

    def read(self, pids: list[int]) -> Memory:
        resident = _resident_pages(pids)
        mapped_bytes = max((backed for _, backed in resident.values()), default=0) * mmap.PAGESIZE or None
        if self.basis == "rss":
            return Memory(sum(map(sum, resident.values())) * mmap.PAGESIZE or None, mapped_bytes=mapped_bytes)
        now = time.monotonic()
        self._credit_s = min(_SAVED_UP_S, self._credit_s + (now - self._credited_at) * _BUDGET_SHARE)
        self._credited_at = now
        if self._credit_s > 0:
            began_s = time.thread_time()
            self._measure(resident)
            self._credit_s -= time.thread_time() - began_s
        known = [(self._measured[pid], pages[0]) for pid, pages in resident.items() if pid in self._measured]
        if not known:
            return Memory(mapped_bytes=mapped_bytes)
        total = sum(
            max(0, m.proportional_bytes + (pages - m.anonymous_pages) * mmap.PAGESIZE) for m, pages in known
        )
        shared_bytes = min(total, sum(m.shared_bytes for m, _ in known))
        return Memory(total, shared_bytes, mapped_bytes, sum(m.swapped_bytes for m, _ in known))

    def _measure(self, resident: dict[int, tuple[int, int]]) -> None:
        measured = {}
        for pid, (anonymous, backed) in resident.items():
            table = procfs.parse_table(procfs.read(f"/proc/{pid}/smaps_rollup"))
            # A process that hides its page tables, as a setuid program does, counts with its resident size.
            proportional = table.get(b"Pss", (anonymous + backed) * mmap.PAGESIZE)
            private = table.get(b"Private_Clean", proportional) + table.get(b"Private_Dirty", 0)
            if b"Anonymous" in table:
                anonymous = table[b"Anonymous"] // mmap.PAGESIZE  # from the same moment as the rest
            measured[pid] = _Measured(
                anonymous, proportional, max(0, proportional - private), table.get(b"SwapPss", 0)
            )
        # A process that exits midway leaves its share to those that are read later, so it would count twice.
        survivors = _resident_pages(list(resident))
        self._measured = {pid: reading for pid, reading in measured.items() if pid in survivors}


def _resident_pages(pids: list[int]) -> dict[int, tuple[int, int]]:
    return {pid: pages for pid in pids if (pages := procfs.parse_statm(procfs.read(f"/proc/{pid}/statm")))}
