"""What a batch scheduler has granted. Many clusters say so in variables, and set no affinity or cgroup."""

import os
from collections.abc import Mapping
from typing import NamedTuple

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
    def first(*names: str) -> int | None:
        texts = (variables.get(name, "") for name in names)
        return next((int(text) for text in texts if text.isdecimal() and len(text) < 19 and int(text)), None)

    names = next((names for mark, names in _SCHEDULERS.items() if variables.get(mark)), ())
    cores = first(*names)
    if not variables.get("SLURM_JOB_ID"):
        return Allocation(cores)
    mebibytes = first("SLURM_MEM_PER_NODE") or (first("SLURM_MEM_PER_CPU") or 0) * (cores or 0)
    return Allocation(cores, mebibytes * _MEBIBYTE or None)
