import sys

import dask.dataframe as dd
import pandas as pd


def score(row):
    return sum((row["price"] * step) % 7 for step in range(8))


orders = dd.from_pandas(pd.read_parquet("orders.parquet").head(50_000), npartitions=16)
scores = orders.apply(score, axis=1, meta=("score", float))
print(scores.sum().compute(num_workers=int(sys.argv[1])))
