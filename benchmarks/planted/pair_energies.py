"""Sums pair energies with prange; the loop is triangular, so the first thread gets most of the pairs."""

import sys

import numpy as np
from numba import config, njit, prange, set_num_threads

ATOMS = 25_000


@njit(parallel=True, cache=True)
def energy(x: np.ndarray, y: np.ndarray) -> float:
    total = 0.0
    for i in prange(len(x)):
        for j in range(i + 1, len(x)):
            r = np.sqrt((x[i] - x[j]) ** 2 + (y[i] - y[j]) ** 2)
            total += np.exp(-r) / (r + 0.01)
    return total


if __name__ == "__main__":
    set_num_threads(min(int(sys.argv[1]), config.NUMBA_NUM_THREADS))
    rng = np.random.default_rng(3)
    print(energy(rng.random(ATOMS), rng.random(ATOMS)))
