"""Finds stationary distributions of Markov chains in threads, with one BLAS thread; nothing is wrong."""

import sys
from multiprocessing.pool import ThreadPool

import numpy as np
from threadpoolctl import threadpool_limits
from tqdm import tqdm

CHAINS = 96


def largest_share(seed: int) -> float:
    transitions = np.random.default_rng(seed).random((500, 500))
    transitions /= transitions.sum(axis=1, keepdims=True)
    for _ in range(10):
        transitions = transitions @ transitions
    return float(transitions[0].max())


def main() -> None:
    with threadpool_limits(1), ThreadPool(int(sys.argv[1])) as pool:
        shares = list(tqdm(pool.imap(largest_share, range(CHAINS)), total=CHAINS, unit="chain"))
    print(max(shares))


if __name__ == "__main__":
    main()
