import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np

values = np.random.default_rng(0).random(300_001)
with ThreadPoolExecutor(os.cpu_count()) as pool:
    for kind in ("float64", "float32"):
        parts = [values[i :: os.cpu_count()].astype(kind) for i in range(os.cpu_count())]
        total = sum(pool.map(np.sum, parts))
        print(kind, total, f"{total:.6f}")
