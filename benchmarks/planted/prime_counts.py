"""Counts primes by trial division in a process pool; nothing is wrong."""

import math
import sys
from multiprocessing import Pool

from tqdm import tqdm

LIMIT = 2_600_000
STEP = 10_000


def count_primes(start: int) -> int:
    found = 0
    for n in range(start + 1, start + STEP, 2):
        for divisor in range(3, math.isqrt(n) + 1, 2):
            if n % divisor == 0:
                break
        else:
            found += 1  # 1 is counted in place of 2
    return found


if __name__ == "__main__":
    starts = range(0, LIMIT, STEP)
    with Pool(int(sys.argv[1])) as pool:
        print(sum(tqdm(pool.imap_unordered(count_primes, starts), total=len(starts))))
