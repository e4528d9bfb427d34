"""Raw counters of a process tree, the same on every system. None stands for what a system cannot tell."""

from typing import NamedTuple, Protocol


class ThreadReading(NamedTuple):
    pid: int
    state: str
    core: int
    running_ns: int
    queued_ns: int | None
    switches: int | None


class CoreTimes(NamedTuple):
    busy: float
    total: float


class TreeReading(NamedTuple):
    processes: int
    cpu_s: float
    memory_bytes: int | None
    shared_bytes: int | None
    read_bytes: int | None
    threads: dict[int, ThreadReading] | None
    cores: dict[int, CoreTimes]


class Probe(Protocol):
    """Reads the descendants of one process, which is not itself part of the job."""

    memory_basis: str

    def read(self) -> TreeReading: ...
