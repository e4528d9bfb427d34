"""Finds the longest Collatz chain in a process executor; it is sound, but another program takes a core."""

import sys
from concurrent.futures import ProcessPoolExecutor

LIMIT = 550_000


def chain(start: int) -> tuple[int, int]:
    n, steps = start, 0
    while n != 1:
        n = 3 * n + 1 if n % 2 else n // 2
        steps += 1
    return steps, start


if __name__ == "__main__":
    with ProcessPoolExecutor(max_workers=int(sys.argv[1])) as executor:
        print(max(executor.map(chain, range(1, LIMIT), chunksize=5000)))
