import multiprocessing
import sys

import sympy


def primes_below(limit):
    return sum(sympy.isprime(n) for n in range(10**9, 10**9 + limit))


with multiprocessing.Pool(int(sys.argv[1])) as pool:
    print(sum(pool.map(primes_below, [40 * size**3 for size in range(20)], chunksize=10)))
