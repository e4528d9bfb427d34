"""Threads wait for the disk."""

from functools import cached_property
from typing import Any

from ...runs.causes import Cause
from ..intervals import Interval, mean
from ..rule import Rule, Symptom, Verdict

_OFTEN = 0.15  # of the idle intervals, in which a thread is caught in disk wait
_FEWEST_SIGHTINGS = 2

DISK_WAIT = Verdict(
    "The job is waiting for the disk, which moves {disk_bytes_per_s:bytes_per_s}{at}.",
    "Read and write less or in larger pieces, sync less often, or use a faster disk.",
)


class Disk(Rule):
    cause = Cause.DISK
    name = "the wait for the disk"

    def explain_idle(self, interval: Interval) -> Verdict | None:
        fits = _is_in_disk_wait(interval) or (interval.disk_bytes_per_s and not interval.saturated)
        return DISK_WAIT if fits and self._waits_often else None

    def measure(self, symptom: Symptom) -> dict[str, Any]:
        return {"disk_bytes_per_s": mean(symptom.intervals, lambda each: each.disk_bytes_per_s)}

    @cached_property
    def _waits_often(self) -> bool:
        idle = self.activity.idle
        sightings = sum(map(_is_in_disk_wait, idle))
        return sightings >= max(_FEWEST_SIGHTINGS, _OFTEN * len(idle)) and any(
            i.disk_bytes_per_s for i in idle
        )


def _is_in_disk_wait(interval: Interval) -> bool:
    return any(thread.state == "D" for thread in interval.threads)
