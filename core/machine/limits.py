"""Cores and memory, as the least of what hardware, affinity, cgroups and a batch scheduler allow."""

import os
import sys

from .allocation import allocation
from .cgroups import Cgroups, locate_process


def allowed_cores(pid: int | None = None) -> list[int]:
    """The numbers of the cores on which a process, or else this one, may be scheduled."""
    if sys.platform == "linux":
        return sorted(os.sched_getaffinity(pid or 0))
    if sys.platform == "win32":
        import psutil

        return psutil.Process(pid).cpu_affinity()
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
