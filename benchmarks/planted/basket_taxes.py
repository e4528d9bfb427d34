"""Adds tax to shopping baskets; a new process pool is started for every basket's handful of items."""

import multiprocessing
import random
import sys

BASKETS = 340


def with_tax(price: float) -> float:
    return round(price * 1.2, 2)


def basket_total(prices: list[float], workers: int) -> float:
    with multiprocessing.Pool(workers) as pool:
        return sum(pool.map(with_tax, prices))


if __name__ == "__main__":
    rng = random.Random(8)
    baskets = [[rng.uniform(1, 50) for _ in range(20)] for _ in range(BASKETS)]
    print(sum(basket_total(basket, int(sys.argv[1])) for basket in baskets))
