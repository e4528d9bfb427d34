"""Bootstraps a confidence interval for a median with joblib's processes; nothing is wrong."""

import sys

import numpy as np
from joblib import Parallel, delayed

RESAMPLES = 290


def resample(incomes: np.ndarray, seed: int) -> list[float]:
    rng = np.random.default_rng(seed)
    return [float(np.median(rng.choice(incomes, len(incomes)))) for _ in range(RESAMPLES)]


if __name__ == "__main__":
    data = np.random.default_rng(0).lognormal(10, 1, 8000)
    medians = Parallel(n_jobs=int(sys.argv[1]))(delayed(resample)(data, seed) for seed in range(100))
    print(np.percentile(medians, [2.5, 97.5]))
