import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pyarrow.parquet as pq


def interval(prices):
    rng = np.random.default_rng(0)
    medians = [np.median(rng.choice(prices, len(prices))) for _ in range(500)]
    return np.percentile(medians, [2.5, 97.5])


if __name__ == "__main__":
    orders = pq.read_table("orders.parquet", columns=["region", "price"]).to_pandas()
    regions = {name: group.to_numpy() for name, group in orders.groupby("region")["price"]}
    with ProcessPoolExecutor(int(sys.argv[1])) as pool:
        for name, bounds in zip(regions, pool.map(interval, regions.values()), strict=True):
            print(name, bounds)
