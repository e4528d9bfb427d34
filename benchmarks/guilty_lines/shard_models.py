"""Spawned workers score the shards, and the last one also gets a long calibration."""

import math
import multiprocessing
from concurrent.futures import ProcessPoolExecutor


def score(shard: int) -> float:
    total = sum(math.sin(n * shard) for n in range(900_000))
    if shard == 39:
        total += sum(math.erf(n / 1e7) for n in range(12_000_000))  # guilty
    return total


if __name__ == "__main__":
    with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
        list(pool.map(score, range(40)))
