"""Measures edit distances between DNA reads with a process executor; nothing is wrong."""

import random
import sys
from concurrent.futures import ProcessPoolExecutor, as_completed

from tqdm import tqdm

PAIRS = 120


def distance(left: str, right: str) -> int:
    above = list(range(len(right) + 1))
    for i, a in enumerate(left, 1):
        row = [i]
        for j, b in enumerate(right):
            row.append(min(row[j] + 1, above[j + 1] + 1, above[j] + (a != b)))
        above = row
    return above[-1]


def main() -> None:
    rng = random.Random(2)
    reference, *reads = ("".join(rng.choices("ACGT", k=500)) for _ in range(PAIRS + 1))
    with ProcessPoolExecutor(int(sys.argv[1])) as executor:
        futures = [executor.submit(distance, reference, read) for read in reads]
        print(min(future.result() for future in tqdm(as_completed(futures), total=PAIRS)))


if __name__ == "__main__":
    main()
