"""Computes Lyapunov exponents in threads; the numba function lacks nogil=True, so it holds the GIL."""

import math
import sys
from threading import Thread

from numba import njit

RATES = 150
exponents: dict[int, float] = {}


@njit("float64(float64)")
def lyapunov(rate: float) -> float:
    x, total = 0.4, 0.0
    for _ in range(2_000_000):
        x = rate * x * (1 - x)
        total += math.log(abs(rate * (1 - 2 * x)) + 1e-12)
    return total / 2_000_000


def scan(first: int, stride: int) -> None:
    for i in range(first, RATES, stride):
        exponents[i] = lyapunov(3.5 + 0.5 * i / RATES)


workers = int(sys.argv[1])
threads = [Thread(target=scan, args=(i, workers)) for i in range(workers)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
print(sum(value > 0 for value in exponents.values()), "chaotic")
