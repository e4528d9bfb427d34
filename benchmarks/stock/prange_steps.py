import os
import sys

os.environ["NUMBA_THREADING_LAYER"] = "omp"
import numba
import numpy as np


@numba.njit(parallel=True)
def relax(field):
    for i in numba.prange(len(field)):
        field[i] *= 0.999


numba.set_num_threads(int(sys.argv[1]))
field, total = np.ones(64), 0
for _ in range(25_000):
    relax(field)
    total += sum(i * i for i in range(700))
print(total)
