"""Raw counters of a process tree, the same on every system. None stands for what a system cannot tell."""

from typing import NamedTuple


class ThreadReading(NamedTuple):
    pid: int
    state: str
    core: int
    running_ns: int
    queued_ns: int | None
    switches: int | None
    blocked_on: str | None = None
    name: str = ""


class CoreTimes(NamedTuple):
    busy: float
    total: float


class Memory(NamedTuple):
    total_bytes: int | None = None
    shared_bytes: int | None = None
    mapped_bytes: int | None = None
    swapped_bytes: int | None = None
    copied_bytes: int | None = None


class Totals(NamedTuple):
    """Counters that only grow. Those of a process that has exited are in its parent's."""

    cpu_s: float
    read_bytes: int | None = None
    written_bytes: int | None = None
    major_faults: int | None = None
    sent_bytes: int | None = None


class TreeReading(NamedTuple):
    programs: dict[int, tuple[str, int]]  # each living process's name and parent
    totals: Totals
    memory: Memory
    threads: dict[int, ThreadReading] | None
    cores: dict[int, CoreTimes]
    shm_used_share: float | None = None
