import os
from multiprocessing import Pool

import numpy as np

np.random.seed(0)


def hits(draws):
    return int((np.hypot(*np.random.rand(2, draws)) < 1).sum())


with Pool() as pool:
    print(f"pi is about {4 * sum(pool.map(hits, [400_000 // os.cpu_count()] * os.cpu_count())) / 400_000}")
