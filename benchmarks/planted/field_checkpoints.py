"""Steps fields in a process pool and saves a large checkpoint at each step; the disk sets the pace."""

import os
import sys
import tempfile
from multiprocessing import Pool

import numpy as np
from tqdm import tqdm

RUNS = 72


def simulate(run: int) -> float:
    field = np.full(1_000_000, float(run))
    with tempfile.TemporaryFile() as checkpoint:
        for step in range(8):
            field[step::1000] += 1
            checkpoint.seek(0)
            checkpoint.write(field.data)
            checkpoint.flush()
            os.fsync(checkpoint.fileno())
    return float(field[0])


if __name__ == "__main__":
    with Pool(int(sys.argv[1])) as pool:
        print(sum(tqdm(pool.imap_unordered(simulate, range(RUNS)), total=RUNS, unit="run")))
