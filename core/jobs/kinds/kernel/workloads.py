"""A kernel with its arrays: the built-in one, or a user's."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ....errors import FullboreError
from ....parallel import compiled
from ....progress import reporting
from ...factory import load_factory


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
