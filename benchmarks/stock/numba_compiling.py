import numba
import numpy as np


@numba.njit(parallel=True)
def spread(table):
    return np.sort(table.sum(axis=0)).std() + np.median(table) + np.percentile(table, 9)


print(spread(np.ones((9, 9))))
