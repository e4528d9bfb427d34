"""Cores and memory, as the least of what hardware, affinity, cgroups and a batch scheduler allow."""

import os
import sys
from collections.abc import Mapping
from typing import NamedTuple

from .cgroups import Cgroups, locate_process

# The variable that marks a scheduler's job, and those that may hold its cores on this node, the best first.
_SCHEDULERS = {
    "SLURM_JOB_ID": ("SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"),
    "PBS_JOBID": ("NCPUS", "PBS_NUM_PPN"),
    "LSB_JOBID": ("LSB_DJOB_NUMPROC",),
    "SGE_ROOT": ("NSLOTS",),
}
_MEBIBYTE = 1 << 20


class Allocation(NamedTuple):
    cores: int | None = None
    memory_bytes: int | None = None


def allocation(variables: Mapping[str, str] = os.environ) -> Allocation:
    """What a batch scheduler has granted. Many say so in variables, and set no affinity or cgroup."""

    def first(*names: str) -> int | None:
        texts = (variables.get(name, "") for name in names)
        return next((int(text) for text in texts if text.isdecimal() and len(text) < 19 and int(text)), None)

    names = next((names for mark, names in _SCHEDULERS.items() if variables.get(mark)), ())
    cores = first(*names)
    if not variables.get("SLURM_JOB_ID"):
        return Allocation(cores)
    mebibytes = first("SLURM_MEM_PER_NODE") or (first("SLURM_MEM_PER_CPU") or 0) * (cores or 0)
    return Allocation(cores, mebibytes * _MEBIBYTE or None)


def allowed_cores(pid: int | None = None) -> list[int]:
    """The numbers of the cores on which a process, or else this one, may be scheduled."""
    if sys.platform == "linux":
        return sorted(os.sched_getaffinity(pid or 0))
    if sys.platform == "win32":
        from . import windows

        return windows.allowed_cores(pid)
    return list(range(os.cpu_count() or 1))


def usable_cores() -> int:
    """How many cores this process can keep busy: a whole number, rounded down, and at least 1."""
    return cores_within(len(allowed_cores()), locate_process().quota_cores())


def cores_within(allowed: int, quota_cores: float | None) -> int:
    return max(1, int(min(allowed, quota_cores or allowed, allocation().cores or allowed)))


def memory_limit_bytes(cgroups: Cgroups | None = None) -> int:
    import psutil

    total = psutil.virtual_memory().total
    return min(
        total, (cgroups or locate_process()).memory_limit_bytes() or total, allocation().memory_bytes or total
    )


def available_memory_bytes() -> int:
    """How much can be allocated now without swapping or passing a limit."""
    import psutil

    rooms = [psutil.virtual_memory().available, locate_process().memory_room_bytes()]
    if granted_bytes := allocation().memory_bytes:
        own = psutil.Process().memory_info()
        rooms.append(max(0, granted_bytes - own.rss + getattr(own, "shared", 0)))
    return min(room for room in rooms if room is not None)
