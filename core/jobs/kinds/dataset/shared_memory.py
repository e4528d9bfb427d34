"""Naming the cause when batches do not fit in /dev/shm, through which workers send their tensors."""

import os
import re
import shutil
from typing import Any

from ....progress import reporting
from ....runs.causes import Cause
from ....units import size

_FOLDER = "/dev/shm"
_SYMPTOMS = r"(?i)bus error|shared memory|</torch_\w+>"
_ADVICE = (
    "Give /dev/shm more room (docker run --shm-size=8g, or an emptyDir of medium Memory in Kubernetes), or "
    "lower the batch size, prefetch_factor or the number of workers."
)


def warn_if_short(loader: Any, sample_bytes: float) -> bool:
    """Report it if the batches that are on their way at one time would not fit."""
    batch_bytes = int(sample_bytes * (loader.batch_size or 1))
    needed_bytes, free_bytes = batch_bytes * (loader.num_workers * loader.prefetch_factor + 1), _free_bytes()
    if free_bytes is None or needed_bytes <= free_bytes:
        return False
    reporting.finding(
        Cause.MEMORY,
        f"Batches on their way from the workers can take {size(needed_bytes)} of shared memory, but "
        f'{_FOLDER} has {size(free_bytes)} free. When it fills, workers hang or die with "Bus error".',
        evidence={"batch_bytes": batch_bytes, "needed_bytes": needed_bytes, "free_bytes": free_bytes},
        advice=_ADVICE,
    )
    return True


def explain(error: Exception, workers: int) -> None:
    if workers and re.search(_SYMPTOMS, f"{error} {error.__cause__}"):
        reporting.finding(
            Cause.MEMORY,
            f'A worker died with "Bus error" or could not get shared memory, most likely because {_FOLDER} '
            "is too small for the batches on their way.",
            evidence={"free_bytes": _free_bytes(), "workers": workers},
            advice=_ADVICE,
        )


def _free_bytes() -> int | None:
    return shutil.disk_usage(_FOLDER).free if os.path.isdir(_FOLDER) else None
