"""No stopwatch judges balance here: items wait for each other, so a loop that cannot share them fails."""

import numba
import numpy as np
import pytest

from fullbore.core import parallel_for
from fullbore.core.parallel import library_for
from fullbore.core.parallel.intrinsics import cells_at, fetch_add, now_ns, peek
from fullbore.core.parallel.plan import fixed_ranges

PATIENCE_NS = 20 * 10**9


@numba.njit
def spin(duration_ns):
    until = now_ns() + duration_ns
    while now_ns() < until:
        pass


@numba.njit
def meet(i, first, last, inside, met):
    """Each item of the cluster stays for 20 ms, until two of them have been running at once."""
    if first <= i < last and not peek(cells_at(met.ctypes.data), 0):
        if fetch_add(cells_at(inside.ctypes.data), 0, 1):
            met[0] = 1
        spin(20_000_000)
        fetch_add(cells_at(inside.ctypes.data), 0, -1)


@pytest.mark.parametrize("first", [0, 300_000, 999_500])
def test_a_cluster_of_slow_items_among_instant_ones_is_shared(first):
    inside, met = np.zeros(1, np.int64), np.zeros(1, np.int64)
    parallel_for(meet, 1_000_000, first, first + 500, inside, met, workers=2)
    assert met[0]


def test_split_leaves_a_cluster_to_the_one_worker_whose_range_it_is_in():
    inside, met = np.zeros(1, np.int64), np.zeros(1, np.int64)
    parallel_for(meet, 1000, 0, 5, inside, met, workers=2, schedule="split")
    assert not met[0]


@numba.njit
def wait_for_the_rest(i, n, done):
    cells, give_up = cells_at(done.ctypes.data), now_ns() + PATIENCE_NS
    while i == 0 and peek(cells, 0) < n - 1:
        if now_ns() > give_up:
            raise TimeoutError("items were stuck behind the first")
    fetch_add(cells, 0, 1)


def test_no_item_waits_behind_a_long_one():
    done = np.zeros(1, np.int64)
    parallel_for(wait_for_the_rest, 10_000, 10_000, done, workers=2)
    assert done[0] == 10_000


@numba.njit
def stumble(i, delays_ns, visits):
    if delays_ns[i]:
        spin(delays_ns[i])
    fetch_add(cells_at(visits.ctypes.data), i, 1)


@pytest.mark.parametrize("schedule", ["dynamic", "guided", "split"])
@pytest.mark.parametrize("workers", [2, 5, 32])
def test_pieces_that_are_broken_off_or_stolen_lose_and_repeat_nothing(schedule, workers):
    random = np.random.default_rng(workers)
    delays_ns, visits = np.zeros(200_000, np.int64), np.zeros(200_000, np.int64)
    for start in random.integers(0, len(visits), 6):
        delays_ns[start : start + 10] = 2_000_000
    parallel_for(stumble, len(visits), delays_ns, visits, workers=workers, schedule=schedule)
    assert (visits == 1).all()


@numba.njit
def take_turn(i, counter, turns):
    turns[i] = fetch_add(cells_at(counter.ctypes.data), 0, 1)


def test_cost_hints_start_the_longest_items_first():
    costs, turns = np.random.default_rng(0).permutation(500), np.zeros(500, np.int64)
    parallel_for(take_turn, 500, np.zeros(1, np.int64), turns, workers=1, costs=costs)
    assert np.array_equal(turns, 499 - costs)


@pytest.mark.parametrize(("n", "workers"), [(10, 4), (11, 4), (101, 2), (7, 7)])
def test_fixed_ranges_are_as_equal_as_can_be_with_the_longer_ones_first(n, workers):
    expected = [(part[0], part[-1] + 1) for part in np.array_split(np.arange(n), workers)]
    assert fixed_ranges(n, workers) == expected


@numba.njit
def add_to_own_total(i, worker, totals):
    totals[worker] += i


def test_a_worker_number_is_never_shared_between_threads():
    totals = np.zeros(4, np.int64)
    library_for(add_to_own_total, 2_000_000, totals, workers=4, pass_worker=True)
    assert totals.sum() == sum(range(2_000_000))
