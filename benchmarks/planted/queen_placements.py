"""Counts n-queens solutions in a process pool; the program is sound, but it runs under a CPU quota."""

import itertools
import sys
from multiprocessing import Pool

SIZE = 14


def complete(opening: tuple[int, ...], columns: int = 0, left: int = 0, right: int = 0) -> int:
    full = (1 << SIZE) - 1
    if columns == full:
        return 1
    free = full & ~(columns | left | right)
    if opening:
        free &= 1 << opening[0]
    solutions = 0
    while free:
        bit = free & -free
        free ^= bit
        solutions += complete(opening[1:], columns | bit, (left | bit) << 1, (right | bit) >> 1)
    return solutions


if __name__ == "__main__":
    openings = itertools.product(range(SIZE // 2), range(SIZE))  # the other half are mirror images
    with Pool(int(sys.argv[1])) as pool:
        print(2 * sum(pool.imap_unordered(complete, openings)))
