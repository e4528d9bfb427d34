"""Which cores are hyperthreads of one another, and which are efficiency cores."""

import contextlib
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

SYS_DEVICES = Path("/sys/devices")
_EFFICIENT_CAPACITY = 0.7  # of the fastest core's


def first_siblings(cores: Sequence[int], devices: Path = SYS_DEVICES) -> tuple[int, ...] | None:
    """For each core, the lowest-numbered one that shares its physical core. None if the system won't say."""
    try:
        lists = (devices / f"system/cpu/cpu{core}/topology/thread_siblings_list" for core in cores)
        return tuple(min(parse_core_list(path.read_text())) for path in lists)
    except (OSError, ValueError):
        return None


def efficiency_cores(cores: Sequence[int], devices: Path = SYS_DEVICES) -> tuple[int, ...]:
    with contextlib.suppress(OSError, ValueError, subprocess.SubprocessError):
        if sys.platform == "darwin":  # which numbers its efficiency cores first
            command = ["sysctl", "-n", "hw.perflevel1.logicalcpu"]
            return tuple(range(int(subprocess.check_output(command, stderr=subprocess.DEVNULL))))
        if (intel := devices / "cpu_atom/cpus").exists():
            return tuple(sorted(parse_core_list(intel.read_text()) & set(cores)))
        capacity = {core: int((devices / f"system/cpu/cpu{core}/cpu_capacity").read_text()) for core in cores}
        return tuple(core for core in cores if capacity[core] < _EFFICIENT_CAPACITY * max(capacity.values()))
    return ()


def parse_core_list(text: str) -> set[int]:
    """The cores in a list such as "0-3,8"."""
    ranges = (part.split("-") for part in text.strip().split(",") if part)
    return {core for ends in ranges for core in range(int(ends[0]), int(ends[-1]) + 1)}
