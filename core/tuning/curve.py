"""What a sweep's trials say together: speed against workers, and the count to use."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Sequence

from msgspec import Struct, structs

from .. import units
from ..machine.description import Machine
from ..runs.events import Sweep
from .observations import TOLERANCE, WHOLE_RUNS, Candidate, Observation, describe_candidate

MAX_CORES_TO_SCAN = 4  # with more, the counts are searched instead of all being tried

_ASSUMED_NOISE = 0.04  # until something has been repeated
_MEDIAN_PENALTY = 1.2  # a median of a few values scatters this much more than their mean
# Student's t for a 95% interval, by degrees of freedom. Past the table it is near enough to 2.
_STUDENT = (math.inf, 12.7, 4.3, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26, 2.23)


class Point(Struct, frozen=True, kw_only=True):
    """The finished trials of one candidate. Speeds are in the curve's unit, a second."""

    workers: int
    value: str | None = None
    speed: float  # the median
    speeds: list[float]
    interval: tuple[float, float] | None = None  # 95%, from the scatter of all the sweep's repeats
    share_of_best: float = 0.0  # in a searched sweep, this draws on the neighbouring counts too
    busy_cores: float | None = None
    peak_memory_bytes: int | None = None
    sound: bool = True  # no trial of it failed, or failed its audit

    @property
    def candidate(self) -> Candidate:
        return Candidate(self.workers, self.value)

    @property
    def cpu_s_per_item(self) -> float | None:
        """None for a job so nearly idle that the system's clock ticks are too coarse to tell."""
        return self.busy_cores / self.speed if self.busy_cores and self.busy_cores >= 0.1 else None


class Curve(Struct, frozen=True, kw_only=True):
    unit: str = "items"
    setting: str | None = None
    points: list[Point]  # by workers
    noise_share: float | None = None  # the standard deviation of one trial

    def sound_points(self) -> list[Point]:
        return [point for point in self.points if point.sound]

    def fastest(self) -> Point | None:
        return max(self.sound_points(), key=lambda point: point.share_of_best, default=None)

    def recommended(self) -> Point | None:
        """The fewest workers within the tolerance of the best, with the faster value of a second setting."""
        best = self.fastest()
        good = [
            p
            for p in self.sound_points()
            if best and p.share_of_best >= min(1 - TOLERANCE, best.share_of_best)
        ]
        return min(good, key=lambda point: (point.workers, -point.share_of_best), default=None)

    def economical(self) -> Point | None:
        """The fewest workers within the tolerance of the least CPU time for each item."""
        costs = [(cost, point) for point in self.sound_points() if (cost := point.cpu_s_per_item)]
        least = min((cost for cost, _ in costs), default=0)
        return next((point for cost, point in costs if cost <= least * (1 + TOLERANCE)), None)

    def close_calls(self) -> list[tuple[Point, Point]]:
        """Pairs of fewer and more workers, for which noise could hide whether the more are worth having."""
        pick, calls = self.recommended(), []
        for fewer in self.sound_points():
            more = [p for p in self.sound_points() if p.workers > fewer.workers]
            if pick and more and (fewer is pick or fewer.workers < pick.workers):
                rival = max(more, key=lambda point: point.share_of_best)
                margin = math.log(fewer.share_of_best / rival.share_of_best / (1 - TOLERANCE))
                # A gain from workers that use no more CPU time is unlikely, so it takes more to believe it.
                is_full = (fewer.busy_cores or 0) >= max(0.9, 0.95 * (rival.busy_cores or 0))
                if abs(margin) < (3 if is_full and margin < 0 else 1.64) * self.doubt(fewer, rival):
                    calls.append((fewer, rival))
        return calls

    def workers_interval(self) -> tuple[int, int] | None:
        """The fewest and the most workers that could be the answer, given the noise."""
        pick = self.recommended()
        if pick is None:
            return None
        calls = self.close_calls()
        open_counts = [pick.workers, *(fewer.workers for fewer, _ in calls)]
        if any(fewer is pick for fewer, _ in calls):
            open_counts.append(next(p.workers for p in self.sound_points() if p.workers > pick.workers))
        return min(open_counts), max(open_counts)

    def doubt(self, *points: Point) -> float:
        """The standard error, as a share, of one point's speed or of the ratio of two."""
        noise = _ASSUMED_NOISE if self.noise_share is None else self.noise_share
        return _MEDIAN_PENALTY * noise * math.sqrt(sum(1 / len(point.speeds) for point in points))

    def describe(self, speed: float) -> str:
        return (
            f"{units.duration(1 / speed)} a run" if self.unit == WHOLE_RUNS else units.rate(speed, self.unit)
        )

    def name(self, point: Point) -> str:
        return describe_candidate(point.candidate, self.setting)


def is_searched(sweep: Sweep, machine: Machine) -> bool:
    return not sweep.workers and machine.usable_cores > MAX_CORES_TO_SCAN


def curve_of(observations: Sequence[Observation], sweep: Sweep, machine: Machine) -> Curve:
    grouped: dict[Candidate, list[Observation]] = defaultdict(list)
    for seen in observations:
        grouped[seen.candidate].append(seen)
    points = [_point(own) for own in grouped.values() if any(seen.speed for seen in own)]
    points.sort(key=lambda point: point.workers)
    freedom = sum(len(point.speeds) - 1 for point in points)
    squares = sum(statistics.pvariance([math.log(s) for s in p.speeds]) * len(p.speeds) for p in points)
    curve = Curve(
        setting=sweep.setting,
        points=points,
        noise_share=math.sqrt(squares / freedom) if freedom else None,
    )

    estimates = {point.candidate: point.speed for point in points}
    best = 0.0
    if is_searched(sweep, machine):
        for value in sweep.values or [None]:
            pooled, peak = _pooled(
                [p for p in curve.sound_points() if p.value == value], machine, curve.noise_share, freedom
            )
            estimates |= pooled
            best = max(best, peak)
    best = max([best, *(estimates[point.candidate] for point in curve.sound_points())]) or max(
        estimates.values(), default=1
    )

    def completed(point: Point) -> Point:
        reach = math.exp((_STUDENT[freedom] if freedom < len(_STUDENT) else 2.1) * curve.doubt(point))
        interval = (point.speed / reach, point.speed * reach) if freedom > 1 else None
        return structs.replace(point, interval=interval, share_of_best=estimates[point.candidate] / best)

    return structs.replace(curve, points=[completed(point) for point in points])


def _point(own: list[Observation]) -> Point:
    speeds = [seen.speed for seen in own if seen.speed]
    return Point(
        workers=own[0].candidate.workers,
        value=own[0].candidate.value,
        speed=statistics.median(speeds),
        speeds=speeds,
        busy_cores=_median(seen.busy_cores for seen in own if seen.speed),
        peak_memory_bytes=max(seen.peak_memory_bytes or 0 for seen in own) or None,
        sound=all(seen.sound for seen in own),
    )


def _median(values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return statistics.median(known) if known else None


def _pooled(
    points: list[Point], machine: Machine, noise_share: float | None, freedom: int
) -> tuple[dict[Candidate, float], float]:
    """Speeds that draw on neighbouring counts, and the best speed at any count. Nothing if no curve fits."""
    from .ensemble import fit_ensemble  # needs numpy, which a small machine's supervisor does without

    ensemble = fit_ensemble({point.workers: point.speeds for point in points}, machine)
    if ensemble is None or (
        noise_share is not None and freedom >= 3 and ensemble.noise_share > 2 * noise_share + 0.03
    ):
        return {}, 0.0
    speeds = ensemble.speeds()
    return {
        point.candidate: speeds[point.workers] for point in points if point.workers in speeds
    }, ensemble.best_speed()
