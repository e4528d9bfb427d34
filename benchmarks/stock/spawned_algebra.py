import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor

import sympy


def count_primes(start):
    return sum(sympy.isprime(n) for n in range(start, start + 25_000))


if __name__ == "__main__":
    with ProcessPoolExecutor(int(sys.argv[1]), multiprocessing.get_context("spawn")) as pool:
        print(sum(pool.map(count_primes, range(10**12, 10**12 + 1_000_000, 25_000))))
