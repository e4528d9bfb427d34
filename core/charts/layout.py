"""Where the ticks and labels of a chart go, in the window and the report alike. Lengths are in pixels."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .. import units

Tick = tuple[float, str]

_LINES_AWAY = 8  # how far a label may move from its line's end
_STEP_PX = 3
_TIME_STEPS_S = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600, 1200, 1800, 3600)


class Box(NamedTuple):
    left: float
    top: float
    width: float
    height: float


def round_step(at_least: float) -> float:
    power = 10 ** math.floor(math.log10(at_least))
    return next(power * multiple for multiple in (1, 2, 2.5, 5, 10) if power * multiple >= at_least)


def value_ticks(lowest: float, highest: float, steps: int) -> list[float]:
    """Round values, the first and last of which enclose the range."""
    step = round_step((highest - lowest) / steps) if highest > lowest else 1
    first = math.floor(lowest / step)
    return [step * index for index in range(first, max(first + 1, math.ceil(highest / step)) + 1)]


def clock(t: float, *, decimals: int = 0) -> str:
    """A place on a time axis: "12.5 s", "3:07" or "11:20:05"."""
    t = round(max(0.0, t), decimals)
    if t < 60:
        return f"{t:.{decimals}f} s"
    minutes, seconds = divmod(t, 60)
    lead = f"{minutes:.0f}" if minutes < 60 else f"{minutes // 60:.0f}:{minutes % 60:02.0f}"
    return f"{lead}:{seconds:0{2 + decimals + bool(decimals)}.{decimals}f}"


def time_ticks(start_s: float, end_s: float, most: int = 9) -> list[Tick]:
    least_s = (end_s - start_s) / most
    step = next((s for s in _TIME_STEPS_S if s >= least_s), None) or 3600 * round_step(least_s / 3600)
    divisor, unit = (3600, "h") if step >= 3600 else (60, "min") if step >= 60 else (1, "s")
    times = (step * index for index in range(math.ceil(start_s / step), math.floor(end_s / step) + 1))
    if end_s > (7200 if step >= 60 else 180) and step < 3600:  # "40210 s" would tell nobody much
        return [(t, clock(t, decimals=2 if step < 0.09 else int(step < 0.9))) for t in times]
    return [(t, f"{t / divisor:g} {unit}") for t in times]


def worker_ticks(counts: Sequence[int], room: float = 30) -> list[Tick]:
    """Of sorted counts, those whose labels would not run into the one before."""
    kept = list(counts[:1])
    for count in counts[1:]:
        if count - kept[-1] >= (counts[-1] - counts[0]) / max(1, room):
            kept.append(count)
    is_roomy = len(kept) < 2 or kept[-1] - kept[-2] >= (counts[-1] - counts[0]) * 2.1 / max(1, room)
    return [
        (
            count,
            units.plural(count, "worker")
            if counts[-1] <= min(6, room / 2.5) or (count == kept[-1] and is_roomy)
            else str(count),
        )
        for count in kept
    ]


def place_labels(
    paths: Sequence[tuple[np.ndarray, np.ndarray]], widths: Sequence[float], height: float, within: Box
) -> dict[int, tuple[Box, tuple[float, float]]]:
    """By the index of each path whose label has a width: a box for the label, and the path's last point.

    The box is beside that point, clear of the other boxes and, if it can be, of the paths.
    """
    known = {
        i: (x[np.isfinite(y)], y[np.isfinite(y)]) for i, (x, y) in enumerate(paths) if np.isfinite(y).any()
    }
    ends = {index: (float(x[-1]), float(y[-1])) for index, (x, y) in known.items()}
    across = np.arange(within.left, within.left + within.width, _STEP_PX)
    heights = np.array([np.interp(across, *paths[index], left=np.nan, right=np.nan) for index in known])
    dots = [Box(x - height / 2, y - height / 4, height, height / 2) for x, y in ends.values()]
    boxes: dict[int, Box] = {}

    for index in sorted((index for index in ends if widths[index]), key=lambda index: ends[index][1]):
        (end_x, end_y), width = ends[index], widths[index]
        shifts = np.arange(-_LINES_AWAY, _LINES_AWAY, 0.125) * height
        abutting = [box.top + way * 1.001 * height for box in boxes.values() for way in (-1, 1)]
        tops = np.append(end_y - height / 2 + shifts, abutting)
        tops = tops.clip(within.top, within.top + within.height - height)
        choices = []
        for gap in (0.8 * height, 1.5 * height, height + max(widths), -0.8 * height - width):
            left = max(within.left, min(end_x + gap, within.left + within.width - width))
            beneath = heights[:, (across >= left) & (across <= left + width)].reshape(-1, 1)
            hidden_px = _STEP_PX * ((beneath > tops) & (beneath < tops + height)).sum(axis=0)
            costs = abs(tops + height / 2 - end_y) + abs(gap) + np.minimum(hidden_px, 3 * height)
            costs += 4 * abs(end_x + gap - left)  # it was pushed back from the edge
            for others, penalty in ((boxes.values(), 1e5), (dots, 1e3)):
                for other in others:
                    if left < other.left + other.width and other.left < left + width:
                        costs += penalty * ((tops < other.top + other.height) & (other.top < tops + height))
            choices.append((costs.min(), Box(left, float(tops[costs.argmin()]), width, height)))
        boxes[index] = min(choices)[1]
    return {index: (box, ends[index]) for index, box in boxes.items()}
