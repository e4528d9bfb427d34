"""What a sweep's further workers gained over its fewest."""

from collections.abc import Sequence
from typing import Any

from ..machine.description import Machine
from ..runs.trial import Trial
from ..tuning.curve import TOLERANCE, Curve, Point
from ..tuning.observations import WHOLE_RUNS
from .activity import BUSY_ENOUGH, Activity

_GOOD_GAIN = 0.6  # of what the further workers could have added
# The CPU time for each item, against the fewest workers'. Lower clocks under full load, and hyperthreads
# that a virtual machine hides, cost healthy jobs nearly this much.
_COSTLIER = 1.5
_MORE_REPEATS = 2
_LONG_START_UP = 0.15  # of a trial. The samples are too coarse to take a shorter one out


class Scaling:
    """The `focus` is the count with the most workers that have full-speed cores."""

    def __init__(self, trials: Sequence[Trial], curve: Curve, points: list[Point], machine: Machine) -> None:
        self.trials, self.curve, self.points = trials, curve, points
        self.fewest = fewest = next((point for point in points if point.workers >= 1), points[0])
        more = [point for point in points if point.workers > fewest.workers]
        within = [point for point in more if point.workers <= machine.full_speed_cores]
        self.focus = focus = within[-1] if within else more[0] if more else fewest
        self.activity = Activity(typical_trial(trials, focus), machine)
        self.has_two_counts = focus is not fewest
        self.of_fewest = Activity(typical_trial(trials, fewest), machine) if more else self.activity
        self.whole_speed_up = self.speed_up = focus.speed / fewest.speed
        self.cpu_ratio, busy_cores = cpu_ratio(focus, fewest), focus.busy_cores
        # A rate leaves the start-up out. A trial that is timed whole has it in, so it is taken out here.
        both = (self.of_fewest, self.activity)
        self.start_up_s = self.activity.start_up_s if curve.unit == WHOLE_RUNS else 0.0
        if self.start_up_s >= _LONG_START_UP / focus.speed and not any(each.is_too_short for each in both):
            self.speed_up *= self.of_fewest.work_share / self.activity.work_share
            busy_cores = self.activity.busy_cores
            self.cpu_ratio = busy_cores / (self.of_fewest.busy_cores * self.speed_up or 1)
        else:
            self.start_up_s = 0.0
        self.ideal = max(1.0, min(focus.workers, machine.usable_cores) / max(1, fewest.workers))
        self.items_cost_more = (self.cpu_ratio or 1) >= _COSTLIER
        self.busy_share = min(1.0, (busy_cores or 0) / self.activity.cores)
        self.is_busy = self.busy_share >= BUSY_ENOUGH
        self.is_faster = self.speed_up > 1 + TOLERANCE
        self.lost_share = 1 - self.speed_up / self.ideal
        # Past the cores, no gain is possible.
        self.pays = self.is_faster and self.ideal > 1 and self.speed_up - 1 >= _GOOD_GAIN * (self.ideal - 1)
        self.falls_short = self.ideal > 1 and not self.pays

    def repeats(self, activity: Activity) -> list[Activity]:
        """It, and a few more trials of its count, which between them have more stacks."""
        own = activity.trial
        others = [t for t in _finished(self.trials, (own.workers, own.started.value)) if t is not own]
        return [activity, *(Activity(trial, activity.machine) for trial in others[:_MORE_REPEATS])]

    def evidence(self) -> dict[str, Any]:
        facts = {
            "workers": self.focus.workers,
            "fewest_workers": self.fewest.workers,
            "speed_up": self.speed_up,
            "ideal_speed_up": self.ideal,
            "busy_cores": None if self.activity.intervals else self.focus.busy_cores,
            "cpu_per_item_ratio": self.cpu_ratio,
            "start_up_s": self.start_up_s or None,
        }
        return {name: value for name, value in facts.items() if value is not None}


def typical_trial(trials: Sequence[Trial], point: Point) -> Trial:
    """The point's finished trial of middle speed."""
    own = _finished(trials, point.candidate)
    return sorted(own, key=lambda trial: trial.items_per_s() or -trial.working_s())[len(own) // 2]


def _finished(trials: Sequence[Trial], candidate: tuple[int | None, str | None]) -> list[Trial]:
    return [t for t in trials if t.status == "finished" and (t.workers, t.started.value) == candidate]


def cpu_ratio(point: Point, fewest: Point) -> float | None:
    if point.cpu_s_per_item and fewest.cpu_s_per_item:
        return point.cpu_s_per_item / fewest.cpu_s_per_item
    return None
