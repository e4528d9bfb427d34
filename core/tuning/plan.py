"""Which trial a sweep runs next. The answer depends only on the trials so far, so a sweep can be resumed.

First the counts are explored: those that were asked for, or every count on a small machine, or a search on a
large one, and then doublings past the cores while a job that mostly waits goes on gaining. Then candidates
are repeated in turns, most of all those between which the call is close.
"""

import math
from collections.abc import Sequence

from ..machine.description import Machine
from ..runs.events import Sweep
from .curve import Curve, Point, curve_of, is_searched
from .observations import TOLERANCE, Candidate, Observation

REPEATS = 3
MAX_REPEATS = 8
MAX_WORKERS_PAST_CORES = 1024

_FAR_BEHIND = 0.75  # a candidate under this share of the best speed is tried only twice
_HOPELESS = 0.4  # and under this share, once
_CLEAR_BY = 3  # standard errors
_LEAST_ERROR = 0.04  # two trials that happen to agree do not show that there is no noise
_MOSTLY_WAITING = 0.75  # of the cores busy
_WORTH_DOUBLING = 1.15
_SURE_ENOUGH = 0.012  # a search ends early when its answer's share of the best is known this well
_MEMORY_SHARE = 0.9  # of what was available when the sweep began


class Plan:
    def __init__(self, observations: Sequence[Observation], sweep: Sweep, machine: Machine) -> None:
        self._observations = observations
        self._sweep = sweep
        self._machine = machine
        self._values = sweep.values or (None,)
        self._is_searched = is_searched(sweep, machine)
        self._room_bytes = _MEMORY_SHARE * (sweep.available_bytes or math.inf)
        self.curve: Curve = curve_of(observations, sweep, machine)

    def next_trial(self) -> Candidate | None:
        """None when the sweep is complete."""
        for value in sorted(self._values, key=lambda value: len(self._of(value))):
            if (workers := self._explore(value)) is not None:
                return Candidate(workers, value)
        wanting = [point for point in self.curve.sound_points() if len(point.speeds) < self._repeats(point)]
        return min(wanting, key=lambda point: len(point.speeds)).candidate if wanting else None

    def expected_trials(self) -> int:
        """How many trials there will be in all, as far as can be told."""
        if self._is_searched:
            return max(len(self._observations) + 1, self._allowance() * len(self._values))
        tried = {seen.candidate for seen in self._observations}
        untried = {Candidate(n, v) for v in self._values for n in self._listed() if self._fits(n, v)} - tried
        owed = sum(max(0, self._repeats(point) - len(point.speeds)) for point in self.curve.sound_points())
        return len(self._observations) + max(1, owed + 2 * len(untried))

    def too_large(self) -> dict[Candidate, int]:
        """The listed candidates that were skipped for want of memory, with the bytes forecast for each."""
        tried = {seen.candidate for seen in self._observations}
        counts = [self._machine.usable_cores] if self._is_searched else self._listed()
        left_out = [Candidate(n, v) for v in self._values for n in counts if not self._fits(n, v)]
        return {c: forecast_bytes(self._of(c.value), c.workers) or 0 for c in left_out if c not in tried}

    def _listed(self) -> Sequence[int]:
        return self._sweep.workers or range(self._sweep.fewest_workers, self._machine.usable_cores + 1)

    def _of(self, value: str | None) -> list[Observation]:
        return [seen for seen in self._observations if seen.candidate.value == value]

    def _fits(self, workers: int, value: str | None) -> bool:
        needed_bytes = forecast_bytes(self._of(value), workers)
        return needed_bytes is None or needed_bytes <= self._room_bytes

    def _explore(self, value: str | None) -> int | None:
        tried = {seen.candidate.workers for seen in self._of(value)}
        points = [point for point in self.curve.sound_points() if point.value == value]
        cores = self._machine.usable_cores
        first = [*range(self._sweep.fewest_workers, 2), cores] if self._is_searched else self._listed()
        for workers in (count for count in first if count not in tried):
            if self._fits(workers, value):
                return workers
            if len(tried - {0}) == 1 and points and self._can_probe(points[-1]):
                return points[-1].workers + 1
        if self._sweep.workers or not points:
            return None
        return self._past_the_cores(points, tried, value) or (
            self._search(points, value) if self._is_searched else None
        )

    def _can_probe(self, only: Point) -> bool:
        """Whether to try one more worker, which tells a worker's memory from what they all share."""
        likely_bytes = (only.peak_memory_bytes or 0) * (1 + 0.5 / max(1, only.workers))
        return only.workers > 0 and likely_bytes <= self._room_bytes

    def _past_the_cores(self, points: list[Point], tried: set[int], value: str | None) -> int | None:
        cores, top = self._machine.usable_cores, points[-1]
        if top.workers < cores or self._machine.could_overstep:
            return None
        lower = [point for point in points if 0 < point.workers <= top.workers / 2]
        if self._is_searched and lower and lower[-1].workers < top.workers // 2:
            waits = (top.busy_cores or 0) < _MOSTLY_WAITING * cores and top.share_of_best > _FAR_BEHIND
            return top.workers // 2 if waits and top.workers // 2 not in tried else None
        gained = not lower or top.speed >= _WORTH_DOUBLING * lower[-1].speed
        if gained and (top.busy_cores or 0) < _MOSTLY_WAITING * cores:
            doubled = 2 * top.workers
            if doubled <= MAX_WORKERS_PAST_CORES and doubled not in tried and self._fits(doubled, value):
                return doubled
        # Doubling may have stepped far over the answer.
        pick = self.curve.recommended()
        if pick and pick.value == value and pick.workers > cores:
            below = max((count for count in tried if count < pick.workers), default=0)
            if pick.workers - below > max(1, pick.workers // 6):
                return (below + pick.workers) // 2
        return None

    def _search(self, points: list[Point], value: str | None) -> int | None:
        from .ensemble import fit_ensemble, ladder

        own = [seen for seen in self._of(value) if seen.candidate.workers <= self._machine.usable_cores]
        broken = min(
            (seen.candidate.workers for seen in own if not seen.sound and seen.candidate.workers > 1),
            default=math.inf,
        )
        counts = ladder(self._machine.usable_cores, self._machine.full_speed_cores)
        unsound = {seen.candidate.workers for seen in own if not seen.sound}
        allowed = [n for n in counts if n < broken and n not in unsound and self._fits(n, value)]
        trials_left = self._allowance() - len(own)
        pick = self.curve.recommended()
        if trials_left <= 0 or not allowed or (pick and pick.workers > self._machine.usable_cores):
            return None
        ensemble = fit_ensemble({point.workers: point.speeds for point in points}, self._machine)
        if ensemble is None:
            return allowed[len(allowed) // 2]
        answer = min(allowed, key=lambda count: abs(count - ensemble.answer()))
        repeats = sum(seen.candidate.workers == answer for seen in own)
        is_sure = len(own) >= 8 and ensemble.uncertainty(answer) < _SURE_ENOUGH
        if is_sure or trials_left <= 2 - repeats:  # the answer itself has to be measured
            return answer if repeats < 2 else None
        return ensemble.most_informative(allowed)

    def _allowance(self) -> int:
        """A search's trials: a quarter of a scan that repeats every count, but from 12 to 30."""
        return min(30, max(12, self._machine.usable_cores * REPEATS // 4))

    def _repeats(self, point: Point) -> int:
        def is_pooled(p: Point) -> bool:
            return self._is_searched and 1 <= p.workers <= self._machine.usable_cores

        for fewer, more in self.curve.close_calls():
            # Workers past the cores that have shown no gain are not worth many more trials.
            is_futile = more.workers > self._machine.usable_cores and more.speed <= fewer.speed
            if point in (fewer, more) and not (is_futile or (is_pooled(fewer) and is_pooled(more))):
                return MAX_REPEATS
        if is_pooled(point):
            return 1
        if point.share_of_best < _HOPELESS and point.candidate != self._observations[0].candidate:
            return 1  # the very first trial is always repeated, as it may have been a cold one
        return 2 if point.share_of_best < _FAR_BEHIND or self._is_clear(point) else REPEATS

    def _is_clear(self, point: Point) -> bool:
        """Whether no other candidate is near enough for a third trial to change the answer."""
        return all(
            abs(math.log(point.share_of_best / other.share_of_best)) > TOLERANCE + _CLEAR_BY * error
            for other in self.curve.sound_points()
            if other is not point and (error := max(_LEAST_ERROR, self.curve.doubt(point, other)))
        )


def forecast_bytes(observations: Sequence[Observation], workers: int) -> int | None:
    """The memory for a count: a line through the smallest and largest so far. From one, the worst case."""
    peaks: dict[int, int] = {}
    for seen in observations:
        if seen.peak_memory_bytes and (count := seen.candidate.workers):
            peaks[count] = max(peaks.get(count, 0), seen.peak_memory_bytes)
    if not peaks or workers <= max(peaks):
        return None
    low, high = min(peaks), max(peaks)
    each_bytes = (peaks[high] - peaks[low]) / (high - low) if high > low else peaks[high] / high
    return round(peaks[high] + max(0, each_bytes) * (workers - high))
