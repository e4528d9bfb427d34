"""Fills a shared histogram from several processes; each holds its lock while it computes."""

import multiprocessing
import random
import sys
from multiprocessing.sharedctypes import SynchronizedArray

ROUNDS = 115


def accumulate(histogram: SynchronizedArray, seeds: range) -> None:
    for seed in seeds:
        rng = random.Random(seed)
        with histogram.get_lock():
            bins = histogram.get_obj()
            for _ in range(10_000):
                bins[min(int(rng.betavariate(2, 5) * 50), 49)] += 1


if __name__ == "__main__":
    workers = int(sys.argv[1])
    shared = multiprocessing.Array("q", 50)
    children = []
    for first in range(workers):
        child = multiprocessing.Process(target=accumulate, args=(shared, range(first, ROUNDS, workers)))
        child.start()
        children.append(child)
    for child in children:
        child.join()
    print(max(shared))
