"""Fullbore's loops beside numba's `prange`, on its default threading layer and on TBB.

    pip install tbb        # a peer for this benchmark only; there are wheels for Linux and Windows on x86-64
    python benchmarks/loops.py [PART ...] [--rounds 30]

A part is `random`, `sorted`, `clustered`, `heavy-tailed`, `lopsided`, `equal` or `tiny`. All take 6 minutes.

Every contender runs the same kernel over the same items, into an array that already exists, on all usable
cores. A process has one threading layer, so each peer lives in a process of its own and times itself. In each
round the serial loop, Fullbore and both peers run once, with a pause for spinning threads to go to sleep. A
figure is the median over the rounds of a ratio within the round. Fullbore gets its defaults, and no cost
hints. TBB gets, for each case, the chunk size that did best in a search beforehand.

The uneven kernel is a chain of dependent multiplications, whose length sets an item's cost. The ideal time is
the larger of the serial time over the workers, and the longest item.
"""

import argparse
import contextlib
import ctypes
import functools
import multiprocessing
import statistics
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numba
import numpy as np
from measuring import Targets, interleaved, median_ratio, seconds

from fullbore.core import parallel_map, usable_cores

WORKERS = usable_cores()
PATTERNS = ("random", "sorted", "clustered", "heavy-tailed")
# The cheapest and the costliest item, and the work for each core, in seconds.
SCALES = {
    "1 to 10 us": (1e-6, 1e-5, 0.04),
    "1 us to 10 ms": (1e-6, 1e-2, 0.12),
    "1 to 10 ms": (1e-3, 1e-2, 0.18),
}
EQUAL_ITEMS = 100_000_000
PAUSE_S = 0.015


@numba.njit
def chain(steps: int) -> float:
    x = 0.5
    for _ in range(steps):
        x = 3.9 * x * (1.0 - x)
    return x


@numba.njit
def wave(x: float) -> float:
    return np.sin(x)


@numba.njit
def line(x: float) -> float:
    return x * x + np.float32(1)


KERNELS = {"chain": chain, "wave": wave, "line": line}


class Case(NamedTuple):
    """Enough for each process to make the same items."""

    kernel: str
    pattern: str
    scale: str = ""
    step_s: float = 0.0


@functools.lru_cache(maxsize=1)
def arrays_of(case: Case) -> tuple[np.ndarray, np.ndarray]:
    if case.kernel != "chain":
        items = np.random.default_rng(0).random(EQUAL_ITEMS, np.float32)
        return items, np.ones_like(items)
    steps = np.round(costs_s(case.pattern, *SCALES[case.scale]) / case.step_s).astype(np.int64)
    return steps, np.ones(len(steps))


def costs_s(pattern: str, least_s: float, most_s: float, each_core_s: float) -> np.ndarray:
    random, work_s = np.random.default_rng(0), each_core_s * WORKERS
    if pattern == "lopsided":
        return np.repeat([19 * least_s, least_s], round(work_s / (20 * least_s)))
    if pattern == "clustered":
        # Four fifths of the work lie in one run of the costliest items, amid the cheapest.
        cheap = np.full(round(0.2 * work_s / least_s), least_s)
        return np.insert(cheap, len(cheap) // 4, np.full(round(0.8 * work_s / most_s), most_s))
    draws = random.random(round(work_s / least_s))
    if pattern == "heavy-tailed":
        costs = np.minimum(least_s / (1 - draws), most_s)  # Pareto's law, with shape 1
    else:
        costs = least_s * (most_s / least_s) ** draws  # as many items in each decade
    costs = costs[: np.searchsorted(np.cumsum(costs), work_s)]
    return np.sort(costs) if pattern == "sorted" else costs


@functools.cache
def numba_loop(name: str, *, parallel: bool) -> Any:
    kernel = KERNELS[name]

    def loop(items: np.ndarray, out: np.ndarray) -> None:
        for i in numba.prange(len(items)):
            out[i] = kernel(items[i])

    return numba.njit(parallel=parallel)(loop)


def choose_layer(is_tbb: bool) -> None:
    if is_tbb:
        # pip puts the library where the system's loader does not look.
        for library in (
            *Path(sys.prefix).glob("lib/libtbb.so.12"),
            *Path(sys.prefix).glob("Library/bin/tbb12.dll"),
        ):
            ctypes.CDLL(str(library))
    numba.config.THREADING_LAYER = "tbb" if is_tbb else "default"
    numba.config.THREADING_LAYER_PRIORITY = ["omp", "workqueue", "tbb"]  # as if TBB were not installed
    numba.set_num_threads(WORKERS)


def prange_s(case: Case, chunk_size: int = 0) -> float:
    loop, arrays = numba_loop(case.kernel, parallel=True), arrays_of(case)
    time.sleep(PAUSE_S)
    with numba.parallel_chunksize(chunk_size):
        return seconds(lambda: loop(*arrays))


def serial_s(case: Case) -> float:
    loop, arrays = numba_loop(case.kernel, parallel=False), arrays_of(case)
    time.sleep(PAUSE_S)
    return seconds(lambda: loop(*arrays))


def fullbore_s(case: Case) -> float:
    items, out = arrays_of(case)
    time.sleep(PAUSE_S)
    return seconds(lambda: parallel_map(KERNELS[case.kernel], items, out=out))


@contextlib.contextmanager
def peer(*, is_tbb: bool) -> Iterator[Callable[..., float]]:
    """`prange_s` in a process with the chosen layer."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        try:
            process.submit(choose_layer, is_tbb).result()
        except ValueError:
            sys.exit("numba cannot load TBB, which is one of the peers: pip install tbb")
        print(f"prange's layer: {process.submit(numba.threading_layer).result()}")
        yield lambda *args: process.submit(prange_s, *args).result()


class Comparison:
    def __init__(self, default: Callable[..., float], tbb: Callable[..., float], rounds: int) -> None:
        self.targets = Targets()
        self._default, self._tbb, self._rounds = default, tbb, rounds

    def measure(self, title: str, case: Case) -> dict[str, list[float]]:
        """Hold Fullbore to the ideal and to both peers, and return everyone's times."""
        chunk_size = self._best_chunk_size(case)
        contenders = {
            "serial": lambda: serial_s(case),
            "fullbore": lambda: fullbore_s(case),
            "prange": lambda: self._default(case),
            "tbb": lambda: self._tbb(case, chunk_size),
        }
        self._default(case)
        self._check_answer(case)
        if case.kernel != "chain":
            del contenders["serial"]
        times = interleaved(contenders, self._rounds)
        ours = times["fullbore"]
        if "serial" in times:
            steps = arrays_of(case)[0]
            ideal = [whole_s * max(1 / WORKERS, steps.max() / steps.sum()) for whole_s in times["serial"]]
            self.targets.at_most(f"{title}: time over the ideal", median_ratio(ours, ideal), 1.05)
        self.targets.at_most(f"{title}: time over prange's", median_ratio(ours, times["prange"]), 1.05)
        self.targets.at_most(
            f"{title}: time over TBB's at {chunk_size}", median_ratio(ours, times["tbb"]), 1.05
        )
        return times

    def _best_chunk_size(self, case: Case) -> int:
        n = len(arrays_of(case)[0])
        # numba lays out every chunk before it starts, so a million of them never win.
        sizes = [0, *(4**k for k in range(14) if n / 10**6 < 4**k < n / WORKERS)]
        first_s = {size: self._tbb(case, size) for size in [0, *sizes]}
        finalists = sorted(first_s, key=first_s.__getitem__)[:3]
        return min(finalists, key=lambda size: statistics.median(self._tbb(case, size) for _ in range(3)))

    def _check_answer(self, case: Case) -> None:
        out = arrays_of(case)[1]
        serial_s(case)
        expected = out.copy()
        out.fill(np.nan)
        fullbore_s(case)
        if not np.array_equal(out, expected):
            sys.exit(f"parallel_map differs from the serial loop on {case}")


def tiny_call(targets: Targets, workers: int | None) -> None:
    items = np.arange(16, dtype=np.float32)
    call = functools.partial(parallel_map, line, items, workers=workers)
    call()
    median_s = statistics.median(seconds(call) for _ in range(10_000))
    targets.at_most(f"A warm call on {len(items)} items, workers={workers}", median_s * 1e6, 50, "us")


def main() -> None:
    everything = [*PATTERNS, "lopsided", "equal", "tiny"]
    parser = argparse.ArgumentParser(description="Fullbore's loops beside numba's prange.")
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(everything))
    parser.add_argument("--rounds", type=int, default=30)
    options = parser.parse_args()
    parts = options.parts or everything
    if unknown := set(parts) - set(everything):
        parser.error(f"there is no part {unknown.pop()}")

    step_s = min(seconds(lambda: chain(10**7)) for _ in range(5)) / 10**7
    with peer(is_tbb=False) as default, peer(is_tbb=True) as tbb:
        comparison = Comparison(default, tbb, options.rounds)
        targets = comparison.targets
        for pattern in filter(parts.__contains__, PATTERNS):
            for scale in SCALES:
                comparison.measure(f"{pattern.capitalize()}, {scale}", Case("chain", pattern, scale, step_s))
        if "lopsided" in parts:
            title = "95% of the work in the first half"
            times = comparison.measure(title, Case("chain", "lopsided", "1 us to 10 ms", step_s))
            targets.at_least(
                f"{title}: speed over prange's", median_ratio(times["prange"], times["fullbore"]), 1.7
            )
        if "equal" in parts:
            for title, kernel in (("100 M sines", "wave"), ("100 M vectorised squares", "line")):
                times = comparison.measure(title, Case(kernel, "equal"))
                item_ns = statistics.median(times["fullbore"]) * WORKERS / EQUAL_ITEMS * 1e9
                targets.figure(f"{title}: an item takes", item_ns, "ns")
    if "tiny" in parts:
        for workers in (None, WORKERS):  # by default, no thread is woken for so little
            tiny_call(targets, workers)
    targets.finish()


if __name__ == "__main__":
    main()
