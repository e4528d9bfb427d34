"""Fits ridge regressions in a process pool; every worker also starts a BLAS thread for each core."""

import multiprocessing
import sys

import numpy as np

FOLDS = 14


def fit(fold: int) -> float:
    rng = np.random.default_rng(fold)
    x, y = rng.random((1500, 400)), rng.random(1500)
    gram = x.T @ x
    for _ in range(12):
        gram = gram + 0.001 * (x.T @ x)
    weights = np.linalg.solve(gram + np.eye(400), x.T @ y)
    return float(np.mean((x @ weights - y) ** 2))


if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(int(sys.argv[1])) as pool:
        print(np.mean(pool.map(fit, range(FOLDS), chunksize=1)))
