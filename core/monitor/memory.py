"""A tree's memory on Linux, with each shared page counted once.

That figure is the sum of proportional set sizes (PSS). The kernel walks a process's page tables to give it,
about 10 ms a gigabyte, and holds the process up meanwhile. So it is read only as often as a small budget
allows, and carried forward in between by the change in anonymous pages, which costs nothing to read.

A page that a forked process copies by writing to it is in none of those counts. But it costs that process a
fault, and adds to the machine's anonymous pages. Either has other causes too, so the lesser is taken. When
the two disagree, the next measurement is brought forward.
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
_MOST_OVERDRAWN_S = 0.1  # to settle a doubt
_DOUBT = 0.02  # of the total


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
        self._pids: set[int] = set()
        self._saved_bytes = 0  # by sharing: the sum of those processes' resident sizes, less their total
        self._credit_s = _SAVED_UP_S
        self._credited_at = time.perf_counter()

    def read(self, faults: Mapping[int, int]) -> Memory:
        """`faults` has the processes, each with its minor page faults so far."""
        resident = _resident_pages(list(faults))
        resident_bytes = sum(map(sum, resident.values())) * mmap.PAGESIZE
        mapped_bytes = max((backed for _, backed in resident.values()), default=0) * mmap.PAGESIZE or None
        if self.basis == "rss":
            return Memory(resident_bytes or None, mapped_bytes=mapped_bytes)
        now = time.perf_counter()
        self._credit_s = min(_SAVED_UP_S, self._credit_s + (now - self._credited_at) * _BUDGET_SHARE)
        self._credited_at = now
        total, doubt_bytes = self._carried_forward(resident, faults)
        if self._credit_s > (-_MOST_OVERDRAWN_S if doubt_bytes > _DOUBT * total else 0):
            began_s = time.thread_time()
            self._measure(resident, faults)
            self._credit_s -= time.thread_time() - began_s
            total, _ = self._carried_forward(resident, faults)
        known = [self._measured[pid] for pid in resident if pid in self._measured]
        if not known:
            return Memory(mapped_bytes=mapped_bytes)
        if self._pids == resident.keys():  # growth that no process's own size shows is sharing come undone
            self._copied_bytes = max(0, self._copied_bytes + self._saved_bytes - (resident_bytes - total))
        self._pids, self._saved_bytes = set(resident), resident_bytes - total
        return Memory(
            total_bytes=total,
            shared_bytes=min(total, sum(each.shared_bytes for each in known)),
            mapped_bytes=mapped_bytes,
            swapped_bytes=sum(each.swapped_bytes for each in known),
            copied_bytes=min(total, self._copied_bytes) or None,
        )

    def _carried_forward(
        self, resident: dict[int, tuple[int, int]], faults: Mapping[int, int]
    ) -> tuple[int, int]:
        """The total in bytes, and by how much it could be too low."""
        total = grown_bytes = faulted_bytes = 0
        for pid, (anonymous, _) in resident.items():
            faulted_bytes += faults[pid] * mmap.PAGESIZE
            if measured := self._measured.get(pid):
                growth_bytes = (anonymous - measured.anonymous_pages) * mmap.PAGESIZE
                total += max(0, measured.proportional_bytes + growth_bytes)
                grown_bytes += growth_bytes
                faulted_bytes -= measured.faults * mmap.PAGESIZE
        still_shared_bytes = sum(map(sum, resident.values())) * mmap.PAGESIZE - total
        most_bytes = min(faulted_bytes - grown_bytes, still_shared_bytes)
        if len(resident) < 2 or most_bytes <= 0 or faulted_bytes <= 0:
            return total, 0
        added_bytes = max(0, min(most_bytes, _machine_anonymous_bytes() - self._machine_bytes - grown_bytes))
        return total + added_bytes, most_bytes - added_bytes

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
