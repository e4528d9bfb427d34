"""Cores and memory, as the least of what the hardware, the affinity mask and the cgroups allow."""

import os
import sys

from .cgroups import own_cgroups


def allowed_cores() -> list[int]:
    """The numbers of the cores on which this process may be scheduled."""
    if sys.platform == "linux":
        return sorted(os.sched_getaffinity(0))
    if sys.platform == "win32":
        import psutil

        return psutil.Process().cpu_affinity()
    return list(range(os.cpu_count() or 1))


def usable_cores() -> int:
    """How many cores this process can keep busy: a whole number, rounded down, and at least 1."""
    allowed = len(allowed_cores())
    return max(1, int(min(allowed, own_cgroups().quota_cores() or allowed)))


def memory_limit_bytes() -> int:
    import psutil

    total = psutil.virtual_memory().total
    return min(total, own_cgroups().memory_limit_bytes() or total)


def available_memory_bytes() -> int:
    """How much can be allocated now without swapping or passing a limit."""
    import psutil

    available = psutil.virtual_memory().available
    room = own_cgroups().memory_room_bytes()
    return available if room is None else min(available, room)
