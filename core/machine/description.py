"""A machine as a run records it."""

import os
import platform
import sys
from pathlib import Path
from typing import Annotated

import msgspec
import psutil

from . import macos
from .cgroups import locate_process
from .limits import allocation, allowed_cores, cores_within, memory_limit_bytes
from .topology import efficiency_cores, first_siblings

# Python would read an integer of any length from a damaged run file, and then fail to make a float of it.
Amount = Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)]


class Machine(msgspec.Struct, frozen=True, kw_only=True):
    hostname: str
    system: str
    processor: str | None
    python: str
    logical_cores: Amount
    physical_cores: Amount | None
    allowed_cores: tuple[Amount, ...]
    # For each allowed core, the lowest-numbered core that is a hyperthread of the same physical one.
    first_siblings: tuple[int, ...] | None = None
    efficiency_cores: tuple[Amount, ...] = ()
    quota_cores: float | None
    allocated_cores: Amount | None = None  # by a batch scheduler
    usable_cores: Amount
    memory_bytes: Amount
    memory_limit_bytes: Amount

    @property
    def could_overstep(self) -> bool:
        """Whether more workers than usable cores could take cores that a scheduler has given to others."""
        enforced = min(len(self.allowed_cores), self.quota_cores or self.logical_cores)
        return self.allocated_cores is not None and self.allocated_cores < enforced

    @property
    def full_speed_cores(self) -> int:
        """How many workers can each have a fast physical core to themselves."""
        if self.first_siblings is None:
            count = (self.physical_cores or self.logical_cores) - len(self.efficiency_cores)
        else:
            pairs = zip(self.allowed_cores, self.first_siblings, strict=False)
            count = len({first for core, first in pairs if core not in self.efficiency_cores})
        return min(self.usable_cores, count if count > 0 else self.usable_cores)

    def best_cores(self, count: int) -> list[int]:
        """That many of the allowed cores: fast physical ones, then efficiency cores, then hyperthreads."""
        firsts = dict(zip(self.allowed_cores, self.first_siblings or self.allowed_cores, strict=False))
        leaders = set({first: core for core, first in reversed(firsts.items())}.values())
        ranked = sorted(self.allowed_cores, key=lambda c: (c not in leaders, c in self.efficiency_cores))
        return sorted(ranked[:count])

    @property
    def slower_cores_name(self) -> str:
        """What the usable cores past the full-speed ones are."""
        fast = len(self.allowed_cores) - len(self.efficiency_cores)
        kinds = {
            "hyperthreads": fast > self.full_speed_cores,
            "efficiency cores": bool(self.efficiency_cores),
        }
        return " and ".join(kind for kind, present in kinds.items() if present)


def this_machine(pid: int | None = None) -> Machine:
    """This machine, within the limits of a process, or else of this one."""
    cores, cgroups = allowed_cores(pid), locate_process(pid)
    return Machine(
        hostname=platform.node(),
        system=f"{platform.system()} {platform.release()} {platform.machine()}",
        processor=_processor(),
        python=platform.python_version(),
        logical_cores=os.cpu_count() or 1,
        physical_cores=psutil.cpu_count(logical=False),
        allowed_cores=tuple(cores),
        first_siblings=first_siblings(cores),
        efficiency_cores=efficiency_cores(cores),
        quota_cores=cgroups.quota_cores(),
        allocated_cores=allocation().cores,
        usable_cores=cores_within(len(cores), cgroups.quota_cores()),
        memory_bytes=psutil.virtual_memory().total,
        memory_limit_bytes=memory_limit_bytes(cgroups),
    )


def _processor() -> str | None:
    if sys.platform == "darwin":
        return macos.processor()
    try:
        with Path("/proc/cpuinfo").open() as lines:
            return next((line.partition(":")[2].strip() for line in lines if "model name" in line), None)
    except OSError:
        return platform.processor() or None


def thread_settings() -> dict[str, str]:
    """The only environment variables that a run file holds."""
    names = (f"{pool}_NUM_THREADS" for pool in ("OMP", "OPENBLAS", "MKL", "NUMBA"))
    return {name: os.environ[name] for name in names if name in os.environ}
