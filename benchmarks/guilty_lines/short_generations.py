"""Each generation is scored by a pool and bred by the parent, several times within one sample."""

import math
import multiprocessing
import random


def fitness(seed: int) -> float:
    return sum(math.cos(n * seed) for n in range(150_000))


with multiprocessing.get_context("fork").Pool(2) as pool:
    for _ in range(26):
        scores = pool.map(fitness, range(12), 1)
        population = sorted(random.random() * scores[n % 12] for n in range(150_000))  # guilty
