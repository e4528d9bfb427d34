import sys

import numba
import numpy as np


@numba.njit(parallel=True)
def energies(places):
    totals = np.zeros(len(places))
    for i in numba.prange(len(places)):
        for j in range(i):
            totals[i] += np.exp(-abs(places[i] - places[j]))
    return totals


numba.set_num_threads(int(sys.argv[1]))
print(energies(np.linspace(0, 9, 28_000)).sum())
