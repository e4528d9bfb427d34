"""Known slow or wrong ways to use a library, each with its cure. A new one is one entry in `table`."""

from collections.abc import Mapping, Sequence
from typing import Any

from ...runs.causes import Cause
from ...runs.charges import Charge
from ..activity import Activity
from .idiom import Idiom
from .table import IDIOMS

_MUCH = 0.3  # of the CPU time at a finding's places

__all__ = ["IDIOMS", "Idiom", "cure_for"]


def cure_for(
    cause: Cause, charges: Sequence[Charge], evidence: Mapping[str, Any], activity: Activity
) -> Idiom | None:
    """The first idiom that a finding's charges show."""
    cpu_s = sum(each.cpu_s for each in charges)
    for idiom in IDIOMS:
        if cause not in idiom.causes or (idiom.evidence and idiom.evidence not in evidence):
            continue
        if idiom.imported and idiom.imported not in activity.libraries:
            continue
        if idiom.has_native_workers and not activity.roles.has_native_workers(activity.intervals):
            continue
        fitting = filter(idiom.matcher(activity.trial.stacks), charges)
        if cpu_s and sum(each.cpu_s for each in fitting) >= _MUCH * cpu_s:
            return idiom
    return None
