"""Tallies symbols in nogil numba threads; their counters are interleaved and so share cache lines."""

import sys
from concurrent.futures import ThreadPoolExecutor

import numba
import numpy as np

PASSES = 1600


@numba.njit("void(uint8[::1], int64[:, ::1], int64)", nogil=True)
def tally(symbols: np.ndarray, counts: np.ndarray, column: int) -> None:
    for symbol in symbols:
        counts[symbol, column] += 1


def work(column: int) -> None:
    for _ in range(column, PASSES, workers):
        tally(stream, table, column)


workers = int(sys.argv[1])
stream = np.random.default_rng(9).integers(0, 256, 1_000_000, dtype=np.uint8)
table = np.zeros((256, workers), dtype=np.int64)
with ThreadPoolExecutor(workers) as executor:
    list(executor.map(work, range(workers)))
print(table.sum())
