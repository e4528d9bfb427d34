import json
import os
import time
from multiprocessing import Pool
from statistics import fmean

began, prices = time.time(), [row**0.5 for row in range(1001)]
size = -(-len(prices) // os.cpu_count())
with Pool() as pool:
    mean = fmean(pool.map(fmean, [prices[i : i + size] for i in range(0, len(prices), size)]))
print(json.dumps({"workers": os.cpu_count(), "mean": mean, "elapsed_s": time.time() - began}))
