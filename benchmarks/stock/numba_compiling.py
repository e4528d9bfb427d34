import numba
import numpy as np


@numba.njit(parallel=True)
def spread(table):
    return (table * table).sum()


print(spread(np.ones((9, 9))))
