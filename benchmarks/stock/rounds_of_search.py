import sys

import numpy as np
from joblib import Parallel, delayed
from scipy.cluster.hierarchy import linkage


def fitness(seed):
    return sum(i * seed % 7 for i in range(250_000))


rng = np.random.default_rng(0)
with Parallel(int(sys.argv[1])) as parallel:
    for _ in range(20):
        scores = parallel(delayed(fitness)(seed) for seed in range(6))
        families = linkage(rng.random((2600, 8)), "ward")
print(max(scores), len(families))
