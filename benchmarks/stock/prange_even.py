import sys

import numba
import numpy as np


@numba.njit(parallel=True)
def smooth(field):
    for i in numba.prange(len(field)):
        field[i] = np.sin(field[i]) + np.exp(-field[i])


numba.set_num_threads(int(sys.argv[1]))
field = np.linspace(0, 1, 1_000_000)
for _ in range(250):
    smooth(field)
print(field.sum())
