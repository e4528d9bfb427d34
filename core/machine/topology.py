"""Which cores are hyperthreads of one another, and which are efficiency cores."""

import contextlib
import sys
from collections.abc import Sequence
from pathlib import Path

from . import macos, windows

SYS_DEVICES = Path("/sys/devices")
_EFFICIENT_CAPACITY = 0.7  # of the fastest core's


def first_siblings(cores: Sequence[int], devices: Path = SYS_DEVICES) -> tuple[int, ...] | None:
    """For each core, the lowest-numbered one that shares its physical core. None if the system won't say."""
    if sys.platform == "win32":
        known = windows.cores()
        return tuple(known[core].first_sibling for core in cores) if known else None
    try:
        lists = (devices / f"system/cpu/cpu{core}/topology/thread_siblings_list" for core in cores)
        return tuple(min(parse_core_list(path.read_text())) for path in lists)
    except (OSError, ValueError):
        return None


def efficiency_cores(cores: Sequence[int], devices: Path = SYS_DEVICES) -> tuple[int, ...]:
    if sys.platform == "darwin":
        return macos.efficiency_cores()
    if sys.platform == "win32":
        return tuple(n for n, core in enumerate(windows.cores()) if core.is_efficient and n in cores)
    with contextlib.suppress(OSError, ValueError):
        if (intel := devices / "cpu_atom/cpus").exists():
            return tuple(sorted(parse_core_list(intel.read_text()) & set(cores)))
        capacity = {core: int((devices / f"system/cpu/cpu{core}/cpu_capacity").read_text()) for core in cores}
        return tuple(core for core in cores if capacity[core] < _EFFICIENT_CAPACITY * max(capacity.values()))
    return ()


def parse_core_list(text: str) -> set[int]:
    """The cores in a list such as "0-3,8"."""
    ranges = (part.split("-") for part in text.strip().split(",") if part)
    return {core for ends in ranges for core in range(int(ends[0]), int(ends[-1]) + 1)}
