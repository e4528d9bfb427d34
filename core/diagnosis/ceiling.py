"""A forecast of how many cores a job could keep busy on a larger machine."""

from collections import defaultdict
from typing import NamedTuple

from .activity import Activity
from .causes.gil import Gil
from .intervals import ACTIVE, Interval, demand

_ALONE_CORES = 1.1  # wanted, up to which one thread works alone
_FULL = 0.93  # of the cores, past which what is idle is the sampler's doing
_PEER = 0.75  # of the main thread's work, that a thread of its process does if both are workers
_RESOLUTION = 0.01  # of the work. A smaller serial share is within the error of the samples
_MOSTLY_WAITING = 0.5  # busy cores, below which more workers would overlap their waits


class _Stretch(NamedTuple):
    work_s: float  # of CPU time
    serial_s: float  # in which at most one thread could go on
    parallel_s: float  # of CPU time outside that
    slowest_s: float  # the time of the stage, or of the GIL, that everything else has to wait for


class Forecast:
    """Amdahl's law on each interval, bounded by the GIL and by the slowest stage.

    It takes the job to start as many workers as there are cores. It cannot see contention for memory.
    """

    def __init__(self, activity: Activity) -> None:
        self._activity, self._gil = activity, Gil(activity)
        self._stretches = [self._stretch(each) for each in activity.intervals]
        self._work_s = sum(each.work_s for each in self._stretches)

    def busy_cores(self, cores: float) -> float:
        wall_s = sum(
            max(s.slowest_s, s.serial_s + s.parallel_s / cores, s.work_s / cores) for s in self._stretches
        )
        return self._work_s / max(wall_s, 1e-9)

    def ceiling_cores(self) -> float | None:
        """None if no limit was seen, or if this trial cannot show one."""
        activity = self._activity
        # With one worker a program may skip its pool, and then all of it would look serial.
        if activity.is_too_short or activity.trial.workers == 1 or activity.busy_cores < _MOSTLY_WAITING:
            return None
        if any(each.sample.threads is None for each in activity.intervals):
            return None
        ceiling = self.busy_cores(float("inf"))
        return round(max(ceiling, activity.busy_cores), 1) if ceiling < 1 / _RESOLUTION else None

    def _stretch(self, interval: Interval) -> _Stretch:
        seconds, busy = interval.weight_s, interval.busy_cores
        wanted = busy + interval.queued_cores
        # With k workers, each moment has either one thread that wants a core, or all k.
        workers = min(
            sum(demand(thread) >= ACTIVE for thread in interval.threads), self._most_workers(wanted)
        )
        together = min(1.0, (wanted - 1) / max(1, workers - 1)) if wanted > _ALONE_CORES else 0.0
        if busy >= _FULL * self._activity.cores > 1:
            together = 1.0
        alone_cores = (1 - together) * min(1.0, busy)
        serial_s = seconds * (1 - together)
        slowest = max(self._gil_cores(interval), self._stage_cores(interval))
        return _Stretch(seconds * busy, serial_s, seconds * (busy - alone_cores), seconds * slowest)

    def _most_workers(self, wanted: float) -> float:
        return max(2, wanted, self._activity.trial.workers or self._activity.cores)

    def _gil_cores(self, interval: Interval) -> float:
        """The share of the time for which the GIL is held, if one process does the work."""
        running: dict[int, float] = defaultdict(float)
        for thread in interval.threads:
            running[thread.pid] += thread.running_share
        pid = max(running, key=running.__getitem__, default=0)
        if running[pid] < _PEER * interval.busy_cores:
            return 0.0
        if pid in self._gil.held_shares:
            return min(running[pid], self._gil.held_shares[pid])
        return min(1.0, running[pid]) if self._gil.explain_idle(interval) else 0.0

    def _stage_cores(self, interval: Interval) -> float:
        """The busiest thread of which there is only one: the main thread, or a producer."""
        main_tid, producer = self._activity.roles.main_tid, self._activity.roles.producer_in(interval)
        own = {thread.tid: thread.running_share for thread in interval.threads if thread.pid == main_tid}
        main = own.pop(main_tid or 0, 0.0)
        is_a_worker = any(share >= _PEER * main for share in own.values())  # as under OpenMP
        names = self._activity.trial.stacks.processes
        is_python = main_tid not in names or names[main_tid or 0].is_python
        return max(
            main if is_python and not is_a_worker else 0.0, sum(thread.running_share for thread in producer)
        )
