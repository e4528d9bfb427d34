"""Adds votes to a shared array from processes; they own alternate entries, and so fight for cache lines."""

import ctypes
import multiprocessing as mp
import sys

import numpy as np

BOXES = 1000
CANDIDATES = 512


def count(memory: ctypes.Array, first: int, stride: int) -> None:
    mine = np.frombuffer(memory)[first::stride]
    ballots = np.random.default_rng(first).integers(0, CANDIDATES, 500_000)
    for _ in range(first, BOXES, stride):
        np.add.at(mine, ballots, 1.0)


if __name__ == "__main__":
    n = int(sys.argv[1])
    votes = mp.RawArray("d", CANDIDATES * n)
    counters = [mp.Process(target=count, args=(votes, i, n)) for i in range(n)]
    for counter in counters:
        counter.start()
    for counter in counters:
        counter.join()
    print(sum(votes), "votes")
