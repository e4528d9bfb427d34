"""Making a program that has no worker flag see a machine with fewer cores."""

import os
from collections.abc import Mapping

from ....machine.description import Machine

_BLAS = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS")
_VARIABLES = (
    "OMP_NUM_THREADS",
    *_BLAS,
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
    "LOKY_MAX_CPU_COUNT",
    "POLARS_MAX_THREADS",
    "RAYON_NUM_THREADS",
    "PYTHON_CPU_COUNT",
)


def core_variables(count: int, chosen: Mapping[str, str]) -> dict[str, str]:
    """The variables that announce `count` cores, less those `chosen` for the job, or inherited and lower."""

    def is_kept(name: str) -> bool:
        inherited = os.environ.get(name, "")
        return name in chosen or (inherited.isdecimal() and 0 < int(inherited) < count)

    # BLAS obeys OpenMP's variable, unless it has one of its own.
    follows_openmp = [name for name in _BLAS if name not in os.environ and is_kept("OMP_NUM_THREADS")]
    names = [name for name in _VARIABLES if not is_kept(name) and name not in follows_openmp]
    return dict.fromkeys((*names, "FULLBORE_CORES"), str(count)) | {
        "FULLBORE_CORES_VARIABLES": " ".join(names)
    }


def without_flag(count: int, machine: Machine, command: str) -> str:
    """How to give `command` this many cores in a shell."""
    if count == machine.usable_cores:
        return f"Run it as it is, and it has all {count} usable cores: {command}"
    pools = f"Before Python 3.13, Pool() and the executors do not follow that: pass them {count} in the code."
    if count < machine.usable_cores and machine.system.startswith("Linux"):
        cores = ",".join(map(str, machine.best_cores(count)))
        return f"OMP_NUM_THREADS={count} PYTHON_CPU_COUNT={count} taskset -c {cores} {command}\n{pools}"
    return f"Set to {count} whichever of these it reads: {', '.join(_VARIABLES)}.\n{pools}"
