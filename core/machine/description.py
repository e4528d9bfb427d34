"""A machine as a run records it."""

import os
import platform
import re
from pathlib import Path

import msgspec
import psutil

from .cgroups import own_cgroups
from .limits import allowed_cores, memory_limit_bytes, usable_cores


class Machine(msgspec.Struct, frozen=True, kw_only=True):
    hostname: str
    system: str
    processor: str | None
    python: str
    logical_cores: int
    physical_cores: int | None
    allowed_cores: tuple[int, ...]
    # For each allowed core, the lowest-numbered core that is a hyperthread of the same physical one.
    first_siblings: tuple[int, ...] | None = None
    quota_cores: float | None
    usable_cores: int
    memory_bytes: int
    memory_limit_bytes: int


def this_machine() -> Machine:
    return Machine(
        hostname=platform.node(),
        system=f"{platform.system()} {platform.release()} {platform.machine()}",
        processor=_processor(),
        python=platform.python_version(),
        logical_cores=os.cpu_count() or 1,
        physical_cores=psutil.cpu_count(logical=False),
        allowed_cores=tuple(allowed_cores()),
        first_siblings=_first_siblings(),
        quota_cores=own_cgroups().quota_cores(),
        usable_cores=usable_cores(),
        memory_bytes=psutil.virtual_memory().total,
        memory_limit_bytes=memory_limit_bytes(),
    )


def _processor() -> str | None:
    try:
        with Path("/proc/cpuinfo").open() as lines:
            return next((line.partition(":")[2].strip() for line in lines if "model name" in line), None)
    except OSError:
        return platform.processor() or None


def _first_siblings() -> tuple[int, ...] | None:
    try:
        lists = (
            Path(f"/sys/devices/system/cpu/cpu{core}/topology/thread_siblings_list")
            for core in allowed_cores()
        )
        return tuple(int(re.split("[,-]", path.read_text())[0]) for path in lists)
    except (OSError, ValueError):
        return None
