import sys
from concurrent.futures import ProcessPoolExecutor

import sympy


def count_primes(start):
    return sum(sympy.isprime(n) for n in range(start, start + 15_000))


with ProcessPoolExecutor(int(sys.argv[1])) as pool:
    print(sum(pool.submit(count_primes, 10**12 + i).result() for i in range(30)))
