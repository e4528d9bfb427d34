import multiprocessing
import sys

import numpy as np
import scipy.linalg


def residual(seed):
    matrix = np.random.default_rng(seed).random((900, 900))
    return np.abs(scipy.linalg.inv(matrix @ matrix.T + np.eye(900))).sum()


with multiprocessing.Pool(int(sys.argv[1])) as pool:
    print(sum(pool.map(residual, range(6), 1)))
