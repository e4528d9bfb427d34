"""Which worker counts a sweep tries, and in what order."""

from collections.abc import Iterator

from ..runs.events import Sweep

REPEATS = 3


def default_workers(usable_cores: int, *, fewest: int = 1) -> tuple[int, ...]:
    """Doublings up to the cores, three quarters of them, all of them, and one count past them."""
    doublings = (2**power for power in range(usable_cores.bit_length()))
    past = usable_cores * 2 if usable_cores <= 4 else usable_cores * 3 // 2
    return tuple(sorted({fewest, *doublings, max(1, usable_cores * 3 // 4), usable_cores, past}))


def trial_order(sweep: Sweep) -> Iterator[int]:
    """Every count once a round, down and then up, so that a drift in the machine's speed favours none.

    The most workers go first: their trials are usually the shortest, which matters under a budget.
    """
    for round_number in range(sweep.repeats):
        yield from sorted(sweep.workers, reverse=round_number % 2 == 0)
