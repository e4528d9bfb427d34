"""Finds shortest routes in a process pool; the road network is first built on one core."""

import heapq
import math
import random
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial

TOWNS = 3200
Roads = list[list[tuple[float, int]]]


def build_roads() -> Roads:
    rng = random.Random(5)
    towns = [(rng.random(), rng.random()) for _ in range(TOWNS)]
    return [heapq.nsmallest(8, ((math.dist(a, b), j) for j, b in enumerate(towns))) for a in towns]


def farthest(roads: Roads, origin: int) -> float:
    best: dict[int, float] = {}
    frontier = [(0.0, origin)]
    while frontier:
        cost, town = heapq.heappop(frontier)
        if town not in best:
            best[town] = cost
            for length, neighbour in roads[town]:
                heapq.heappush(frontier, (cost + length, neighbour))
    return max(best.values())


if __name__ == "__main__":
    network = build_roads()
    with ProcessPoolExecutor(int(sys.argv[1])) as executor:
        print(max(executor.map(partial(farthest, network), range(120), chunksize=10)))
