"""The arguments that every loop takes, checked and turned into a plan."""

import functools
import time
from typing import Any

import numpy as np

from ..errors import FullboreError
from ..limits import check_workers
from ..machine import usable_cores
from .plan import Plan
from .scheduler import SCHEDULES
from .threads import is_nested


def checked_arrays(values: tuple[Any, ...]) -> tuple[np.ndarray, ...]:
    """The values as numpy arrays of one length. Lists, ranges and pandas columns are converted."""
    if not values:
        raise FullboreError("No array was given: the kernel needs at least one.", field="arrays")
    arrays = tuple(
        [value if type(value) is np.ndarray else _as_array(value, k) for k, value in enumerate(values)]
    )
    for k, array in enumerate(arrays):
        if array.ndim == 0:
            raise _bad_array(k, f"is a single {type(values[k]).__name__}: pass an array, or use parallel_for")
        if len(array) != len(arrays[0]):
            raise _bad_array(k, f"has length {len(array)}, but arrays[0] has length {len(arrays[0])}")
    return arrays


def worker_count(workers: int | None) -> int:
    """A loop inside a kernel stays on its thread, as the outer loop already uses the cores."""
    count = _usable_cores(int(time.monotonic())) if workers is None else check_workers(workers)
    return 1 if is_nested() else count


def make_plan(
    n: int, workers: int, schedule: str, costs: Any, *, stride: int = 1, counts: np.ndarray | None = None
) -> Plan:
    """A plan for `n` items, `stride` to a position. `counts` says what each position counts for in a run."""
    if schedule not in SCHEDULES:
        raise FullboreError(
            f"The schedule must be one of {', '.join(SCHEDULES)}, not {schedule!r:.60}.", field="schedule"
        )
    size = -(-n // stride)
    workers = max(1, min(workers, size))
    order = None if costs is None else _longest_first(_checked_costs(costs, n), stride)
    if order is not None and schedule != "dynamic":
        # These hand out long runs of positions, and the first run must not get all the longest items.
        hands = workers if schedule == "split" else 2 * workers
        order = np.concatenate([order[first::hands] for first in range(hands)])
    if counts is not None:
        counts = np.concatenate(([0], np.cumsum(counts if order is None else counts[order], dtype=np.int64)))
    return Plan(size, workers, schedule, order, counts)


@functools.lru_cache(maxsize=1)
def _usable_cores(second: int) -> int:
    """Reading the limits takes longer than a small loop does, so it is done at most once a second."""
    return usable_cores()


def _checked_costs(costs: Any, n: int) -> np.ndarray:
    try:
        costs = np.asarray(costs, dtype=np.float64)
    except (TypeError, ValueError):
        raise FullboreError("The argument costs must hold numbers.", field="costs") from None
    if costs.shape != (n,):
        raise FullboreError(
            f"The argument costs has shape {costs.shape}, but there are {n} items.", field="costs"
        )
    if np.isnan(costs).any():
        raise FullboreError("The argument costs holds NaN: give every item a cost.", field="costs")
    return costs


def _longest_first(costs: np.ndarray, stride: int) -> np.ndarray:
    if stride > 1:
        costs = np.add.reduceat(costs, np.arange(0, len(costs), stride))
    return np.argsort(-costs, kind="stable").astype(np.int64, copy=False)


def _as_array(value: Any, position: int) -> np.ndarray:
    if isinstance(value, np.ma.MaskedArray):
        raise _bad_array(position, "is a masked array, whose mask would be ignored: fill or compress it")
    try:
        return np.asarray(value)
    except (TypeError, ValueError):
        raise _bad_array(position, "cannot be made into an array: its rows must be of one length") from None


def _bad_array(position: int, problem: str) -> FullboreError:
    return FullboreError(f"The argument arrays[{position}] {problem}.", field=f"arrays[{position}]")
