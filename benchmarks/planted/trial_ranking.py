"""Simulates trials in a pool, then ranks them against each other; the ranking runs on one core."""

import random
import sys
from multiprocessing import Pool

from tqdm import tqdm

TRIALS = 6600


def simulate(seed: int) -> tuple[float, float]:
    rng = random.Random(seed)
    wealth = low = 1.0
    for _ in range(700):
        wealth *= 1 + rng.gauss(0.0002, 0.01)
        low = min(low, wealth)
    return wealth, low


def rank(outcomes: list[tuple[float, float]]) -> list[int]:
    return [sum(w > wealth and d > low for w, d in outcomes) for wealth, low in outcomes]


if __name__ == "__main__":
    with Pool(int(sys.argv[1])) as pool:
        results = list(tqdm(pool.imap(simulate, range(TRIALS), 50), total=TRIALS, desc="simulating"))
    print(rank(results).count(0), "trials on the frontier")
