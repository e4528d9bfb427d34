"""What more cores than this machine has might give, when the measured points can carry such a guess."""

from msgspec import Struct

from ..machine.description import Machine
from .curve import Curve, Point

MIN_POINTS = 4  # the law has three parameters, so it would pass through any three points
MAX_FIT_ERROR = 0.06
_MAX_SWING = 0.2  # of the projected speed, when any one point is left out


class Projection(Struct, frozen=True, kw_only=True):
    """Never a measurement. If `withheld` gives a reason, the other fields are None."""

    withheld: str | None = None
    workers: int | None = None
    speed: float | None = None
    interval: tuple[float, float] | None = None


def fitted_points(curve: Curve, machine: Machine) -> list[Point]:
    """The points that the law applies to: those of the recommended setting, on full-speed cores."""
    pick = curve.recommended()
    own = (point for point in curve.sound_points() if pick and point.value == pick.value)
    return [point for point in own if 1 <= point.workers <= machine.full_speed_cores]


def project(curve: Curve, machine: Machine) -> Projection:
    """The speed on twice the full-speed cores, by the Universal Scalability Law."""
    points = fitted_points(curve, machine)
    if len(points) < MIN_POINTS:
        return Projection(
            withheld=f"it needs {MIN_POINTS} counts within the cores, and there are {len(points)}"
        )
    if points[-1].workers < machine.full_speed_cores / 2:
        return Projection(withheld="no count near the number of cores was measured")
    from .scaling_law import fit_scaling

    subsets = [points, *([p for p in points if p is not left_out] for left_out in points)]
    fits = [fit_scaling([p.workers for p in subset], [p.speed for p in subset]) for subset in subsets]
    if fits[0].error_share > MAX_FIT_ERROR:
        return Projection(withheld=f"the points lie {fits[0].error_share:.0%} from the fitted curve")
    workers = 2 * machine.full_speed_cores
    speeds = [fit.throughput(workers) for fit in fits]
    if max(speeds) - min(speeds) > _MAX_SWING * speeds[0]:
        return Projection(withheld="it depends too much on single points")
    return Projection(workers=workers, speed=speeds[0], interval=(min(speeds), max(speeds)))
