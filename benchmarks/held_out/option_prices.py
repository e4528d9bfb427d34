import sys
from concurrent.futures import ProcessPoolExecutor

import numba
import numpy as np

PATHS, STEPS = 10_000, 252


@numba.njit
def asian_call(strike):
    payoff = 0.0
    for _ in range(PATHS):
        spot, total = 100.0, 0.0
        for _ in range(STEPS):
            spot *= np.exp(0.0001 + 0.012 * np.random.randn())
            total += spot
        payoff += max(total / STEPS - strike, 0.0)
    return payoff / PATHS


def price(strike):
    return round(asian_call(strike), 2)


if __name__ == "__main__":
    with ProcessPoolExecutor(int(sys.argv[1])) as pool:
        print(list(pool.map(price, np.linspace(80, 120, 64)))[::8])
