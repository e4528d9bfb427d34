import multiprocessing
import sys

import pandas as pd

prices = pd.read_parquet("orders.parquet")["price"]
total = 0
for start in range(0, 2400, 20):
    with multiprocessing.Pool(int(sys.argv[1])) as pool:
        total += sum(pool.map(round, prices[start : start + 20].tolist()))
print(total)
