"""A tree's memory on Linux, with each shared page counted once.

That figure is the sum of proportional set sizes (PSS). The kernel walks a process's page tables to give it,
about 10 ms a gigabyte, and holds the process up meanwhile. So it is read only as often as a small budget
allows, and carried forward in between by the change in anonymous pages, which costs nothing to read.

A page that a forked process copies by writing to it is in none of those counts. But it costs that process a
fault, and adds to the machine's anonymous pages. Either has other causes too, so the lesser is taken.
"""

import mmap
import re
import time
from collections.abc import Mapping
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
    faults: int


class MemoryMeter:
    def __init__(self) -> None:
        self.basis = "pss" if procfs.read("/proc/self/smaps_rollup") else "rss"
        self._measured: dict[int, _Measured] = {}
        self._machine_bytes = 0  # anonymous, when they were measured
        self._copied_bytes = 0
        self._unshared: tuple[set[int], int] = (
            set(),
            0,
        )  # the processes, and their total less their resident sizes
        self._credit_s = _SAVED_UP_S
        self._credited_at = time.perf_counter()

    def read(self, faults: Mapping[int, int]) -> Memory:
        """`faults` has the processes, each with its minor page faults so far."""
        resident = _resident_pages(list(faults))
        mapped_bytes = max((backed for _, backed in resident.values()), default=0) * mmap.PAGESIZE or None
        if self.basis == "rss":
            return Memory(sum(map(sum, resident.values())) * mmap.PAGESIZE or None, mapped_bytes=mapped_bytes)
        now = time.perf_counter()
        self._credit_s = min(_SAVED_UP_S, self._credit_s + (now - self._credited_at) * _BUDGET_SHARE)
        self._credited_at = now
        if self._credit_s > 0:
            began_s = time.thread_time()
            self._measure(resident, faults)
            self._credit_s -= time.thread_time() - began_s
        known = [(self._measured[pid], pages[0]) for pid, pages in resident.items() if pid in self._measured]
        if not known:
            return Memory(mapped_bytes=mapped_bytes)
        total = sum(
            max(0, m.proportional_bytes + (pages - m.anonymous_pages) * mmap.PAGESIZE) for m, pages in known
        )
        resident_bytes = sum(map(sum, resident.values())) * mmap.PAGESIZE
        grown_bytes = sum(pages - m.anonymous_pages for m, pages in known) * mmap.PAGESIZE
        faulted_bytes = (
            sum(faults[p] - (m.faults if (m := self._measured.get(p)) else 0) for p in resident)
            * mmap.PAGESIZE
        )
        if len(resident) > 1 and faulted_bytes > max(0, grown_bytes):
            added_bytes = min(faulted_bytes, _machine_anonymous_bytes() - self._machine_bytes) - grown_bytes
            total += max(0, min(added_bytes, resident_bytes - total))
        # Growth that no process's own size shows is sharing that has come undone.
        (pids, before_bytes), self._unshared = self._unshared, (set(resident), total - resident_bytes)
        if pids == resident.keys():
            self._copied_bytes = max(0, self._copied_bytes + total - resident_bytes - before_bytes)
        shared_bytes = min(total, sum(m.shared_bytes for m, _ in known))
        swapped_bytes = sum(m.swapped_bytes for m, _ in known)
        return Memory(
            total, shared_bytes, mapped_bytes, swapped_bytes, min(total, self._copied_bytes) or None
        )

    def _measure(self, resident: dict[int, tuple[int, int]], faults: Mapping[int, int]) -> None:
        measured, self._machine_bytes = {}, _machine_anonymous_bytes()
        for pid, (anonymous, backed) in resident.items():
            table = procfs.parse_table(procfs.read(f"/proc/{pid}/smaps_rollup"))
            # A process that hides its page tables, as a setuid program does, counts with its resident size.
            proportional = table.get(b"Pss", (anonymous + backed) * mmap.PAGESIZE)
            private = table.get(b"Private_Clean", proportional) + table.get(b"Private_Dirty", 0)
            if b"Anonymous" in table:
                anonymous = table[b"Anonymous"] // mmap.PAGESIZE  # from the same moment as the rest
            measured[pid] = _Measured(
                anonymous, proportional, max(0, proportional - private), table.get(b"SwapPss", 0), faults[pid]
            )
        # A process that exits midway leaves its share to those that are read later, so it would count twice.
        survivors = _resident_pages(list(resident))
        self._measured = {pid: reading for pid, reading in measured.items() if pid in survivors}


def _resident_pages(pids: list[int]) -> dict[int, tuple[int, int]]:
    return {pid: pages for pid in pids if (pages := procfs.parse_statm(procfs.read(f"/proc/{pid}/statm")))}


def _machine_anonymous_bytes() -> int:
    found = re.search(rb"AnonPages: +(\d+) kB", procfs.read("/proc/meminfo"))
    return int(found[1]) * 1024 if found else 0
