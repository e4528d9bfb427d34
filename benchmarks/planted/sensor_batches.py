"""Summarises sensor batches in a pool; the one generator that parses them cannot keep the workers fed."""

import statistics
import sys
from array import array
from collections.abc import Iterator
from datetime import datetime
from multiprocessing import Pool

from tqdm import tqdm

BATCHES = 250
LINES = [f"2024-03-{i % 28 + 1:02} 10:{i % 60:02}:00,{i * 0.731:.3f}" for i in range(2000)]


def read_batches() -> Iterator[array]:
    for _ in range(BATCHES):
        rows = (line.split(",") for line in LINES)
        yield array("d", (datetime.strptime(t, "%Y-%m-%d %H:%M:%S").day * float(v) for t, v in rows))


def summarise(values: array) -> float:
    return statistics.stdev(values) / statistics.mean(values)


if __name__ == "__main__":
    with Pool(int(sys.argv[1])) as pool:
        print(max(tqdm(pool.imap(summarise, read_batches()), total=BATCHES)))
