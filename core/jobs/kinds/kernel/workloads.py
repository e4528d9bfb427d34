"""A kernel with its arrays, built in or a user's, and running it under a schedule."""

import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ....errors import FullboreError
from ....parallel import compiled
from ....parallel.calls import Map
from ....progress import reporting
from ...factory import load_factory
from .balance import Times, verdict_on
from .prange import PrangeLoop


class Workload(NamedTuple):
    """`visits`, if the kernel keeps it, says how often each item was done."""

    kernel: Callable[..., Any]
    arrays: tuple[Any, ...]
    visits: np.ndarray | None = None


@compiled
def mean_of_draws(seed: int, d: int, visits: np.ndarray) -> float:
    """The mean of `d**2` numbers from Marsaglia's xorshift generator.

    numba's own generator runs up to three times faster or slower by the loop that it is inlined in, which
    would be taken for an effect of the schedule.
    """
    visits[0] += 1
    state = np.uint64(seed + 1) * np.uint64(0x9E3779B97F4A7C15)
    total = 0.0
    for _ in range(d * d):
        state ^= state << np.uint64(13)
        state ^= state >> np.uint64(7)
        state ^= state << np.uint64(17)
        total += np.int64(state >> np.uint64(11)) * 2.0**-53
    return total / (d * d)


def built_in(costs: str, items: int) -> Workload:
    """`random` and `sorted` have the same items. `clustered` has most of its work in the first tenth."""
    random = np.random.default_rng(0)
    if costs == "clustered":
        d = random.integers(1, 50, items)
        d[: items // 10] += 250
    else:
        d = random.integers(1, 160, items)
        if costs == "sorted":
            d.sort()
    visits = np.zeros((items, 1), np.int32)
    return Workload(mean_of_draws, (np.arange(items), d, visits), visits)


def from_factory(reference: str) -> Workload:
    reporting.phase("reading")
    made = load_factory(reference)()
    if not (isinstance(made, tuple | list) and len(made) == 2 and callable(made[0])):
        parts = made if isinstance(made, tuple | list) else [made]
        found = ", ".join(type(part).__name__ for part in parts[:4])
        raise FullboreError(f"The factory must return (kernel, arrays), not ({found}).", field="factory")
    kernel, arrays = made
    return Workload(kernel, tuple(arrays) if isinstance(arrays, tuple | list) else (arrays,))


def run_loop(workload: Workload, schedule: str, workers: int) -> None:
    reporting.phase("compiling")
    work = Map(workload.kernel, workload.arrays, workers, "split" if schedule == "prange" else schedule)
    if work.size == 0:
        raise FullboreError("The factory's arrays are empty, so there is nothing to run.", field="factory")
    times = _under_prange(work) if schedule == "prange" else _under_scheduler(work)
    reporting.phase("auditing")
    if (visits := workload.visits) is not None:
        missed, repeated = np.count_nonzero(visits == 0), np.count_nonzero(visits > 1)
        reporting.audit(expected=work.size, missed=int(missed), repeated=int(repeated), unit="items")
    reporting.details(checksum=_checksum(work.outputs))
    if verdict := verdict_on(schedule, times):
        reporting.finding(**verdict._asdict())


def _under_scheduler(work: Map) -> Times:
    work.loop.entry(work.outputs)
    work.plan.time_fixed_ranges()
    reporting.phase("computing", total=work.size)
    work.run()
    return Times(work.plan.busy_s(), work.plan.fixed_ranges_s())


def _under_prange(work: Map) -> Times:
    loop = PrangeLoop(work)
    reporting.details(threading_layer=loop.threading_layer)
    reporting.phase("computing", total=work.size)
    return loop.run()


def _checksum(outputs: tuple[np.ndarray, ...]) -> str:
    """Equal for runs that computed the same results."""
    checksum = 0
    for output in outputs:
        checksum = zlib.crc32(output.reshape(-1).view(np.uint8).data, checksum)
    return f"{checksum:08x}"
