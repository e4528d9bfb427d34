import sys

import numba
import numpy as np


@numba.njit(parallel=True)
def pull(places, forces):
    for i in numba.prange(len(places)):
        for j in range(i, len(places)):
            forces[i] += np.exp(-abs(places[i] - places[j]))


numba.set_num_threads(int(sys.argv[1]))
places, forces = np.linspace(0, 9, 6000), np.zeros(6000)
for _ in range(22):
    pull(places, forces)
