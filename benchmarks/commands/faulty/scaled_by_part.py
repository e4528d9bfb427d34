import os
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np

table = np.random.default_rng(0).normal(size=(4000, 8)).astype("float32")
with ThreadPoolExecutor(os.cpu_count()) as pool:
    parts = pool.map(lambda part: (part - part.mean(0)) / part.std(0), np.array_split(table, os.cpu_count()))
np.save(f"{sys.argv[1]}/scaled.npy", np.concatenate(list(parts)))
