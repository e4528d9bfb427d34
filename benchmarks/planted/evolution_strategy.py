"""Evolves a population, scoring it in threads; each generation is then bred on one core."""

import os
import random
import sys
from concurrent.futures import ThreadPoolExecutor

os.environ["OPENBLAS_NUM_THREADS"] = "1"

import numpy as np

GENERATIONS = 5
GRID = np.linspace(0, 20, 60_000)


def error(genes: list[float]) -> float:
    return float(sum(np.abs(np.sin(GRID * gene) - np.cos(GRID)).mean() for gene in genes))


def breed(parents: list[list[float]], rng: random.Random) -> list[float]:
    parent = rng.choice(parents)
    children = ([gene + rng.gauss(0, 0.1) for gene in parent] for _ in range(2000))
    return min(children, key=lambda child: max(child) - min(child))


def main() -> None:
    rng = random.Random(6)
    population = [[rng.uniform(0, 3) for _ in range(8)] for _ in range(40)]
    with ThreadPoolExecutor(int(sys.argv[1])) as executor:
        for _ in range(GENERATIONS):
            ranked = sorted(zip(executor.map(error, population), population, strict=True))
            population = [breed([genes for _, genes in ranked[:10]], rng) for _ in population]
    print(error(population[0]))


main()
