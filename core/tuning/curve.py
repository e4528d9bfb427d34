"""What a sweep's trials say together: speed against workers, and the count to use."""

import statistics
from collections.abc import Sequence

from msgspec import Struct

from .. import units
from ..runs.events import Finding
from ..runs.trial import Trial

TOLERANCE = 0.05
# Other programs that take this share of the usable cores bend the curve by well over the tolerance.
_NOISY_LOAD_SHARE = 0.15


class Point(Struct, frozen=True, kw_only=True):
    """The finished trials at one worker count. Speeds are in the curve's unit, a second."""

    workers: int
    speed: float  # the median
    speeds: list[float]
    peak_memory_bytes: int | None
    sound: bool  # no trial at this count failed, or failed its audit


class Curve(Struct, frozen=True, kw_only=True):
    unit: str  # "runs" for a job that counts no items, whose trials are timed whole
    points: list[Point]

    def fastest(self) -> Point | None:
        return max((point for point in self.points if point.sound), key=lambda p: p.speed, default=None)

    def recommended(self) -> Point | None:
        """The fewest workers within the tolerance of the best."""
        best = self.fastest()
        return best and next(p for p in self.points if p.sound and p.speed >= (1 - TOLERANCE) * best.speed)

    def describe(self, speed: float) -> str:
        return f"{units.duration(1 / speed)} a run" if self.unit == "runs" else units.rate(speed, self.unit)


def is_unsound(trial: Trial) -> bool:
    return (
        (trial.ended is not None and trial.ended.status == "failed")
        or (trial.audit is not None and not trial.audit.is_exact)
        or any(finding.cause == "wrong-data" for finding in trial.findings)
    )


def curve_of(trials: Sequence[Trial]) -> Curve:
    finished = [trial for trial in trials if trial.ended and trial.ended.status == "finished"]
    # A trial that was stopped early has a rate but no time, so one such trial settles the measure for all.
    stopped_early = any(trial.ended and trial.ended.steady_items_per_s for trial in finished)
    by_rate = stopped_early or all(trial.items_per_s() for trial in finished)
    unsound = {trial.workers for trial in trials if is_unsound(trial)}
    points = []
    for workers in sorted({trial.workers for trial in finished}):
        own = [trial for trial in finished if trial.workers == workers]
        measured = (trial.items_per_s() if by_rate else trial.wall_s and 1 / trial.wall_s for trial in own)
        if speeds := [speed for speed in measured if speed]:
            points.append(
                Point(
                    workers=workers,
                    speed=statistics.median(speeds),
                    speeds=speeds,
                    peak_memory_bytes=max(trial.peak_memory_bytes or 0 for trial in own) or None,
                    sound=workers not in unsound,
                )
            )
    unit = next(filter(None, (trial.item_unit() for trial in finished)), None) if by_rate else None
    return Curve(unit=unit or "runs", points=points)


def noise_finding(curve: Curve, trials: Sequence[Trial], usable_cores: int) -> Finding | None:
    """Say so when other load, or the spread of the repeats, could have changed the recommendation."""
    pick = curve.recommended()
    if pick is None:
        return None
    advice = "Tune again while the machine is otherwise idle."
    others = [cores for trial in trials if (cores := trial.other_cores()) is not None]
    if others and (other_cores := statistics.median(others)) > _NOISY_LOAD_SHARE * usable_cores:
        message = f"Other programs kept {units.cores(other_cores, usable_cores)} busy during the trials."
        return Finding(cause="noise", message=message, evidence={"other_cores": other_cores}, advice=advice)
    spread = (max(pick.speeds) - min(pick.speeds)) / pick.speed
    rivals = [
        p.workers for p in curve.points if p.sound and p is not pick and _overlap(p.speeds, pick.speeds)
    ]
    if spread > 4 * TOLERANCE and rivals:
        message = (
            f"Repeats with {units.plural(pick.workers, 'worker')} differ by {spread:.0%}, "
            f"too much to tell that count from {rivals[0]}."
        )
        return Finding(cause="noise", message=message, evidence={"spread_share": spread}, advice=advice)
    return None


def _overlap(a: list[float], b: list[float]) -> bool:
    return min(a) <= max(b) and min(b) <= max(a)
