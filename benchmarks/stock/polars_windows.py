import os
import sys

os.environ["POLARS_MAX_THREADS"] = sys.argv[1]
import polars as pl

orders = pl.read_parquet("orders.parquet")
for _ in range(9):
    ranked = orders.sort("price").group_by("shop").agg(pl.col("price").median(), pl.col("count").n_unique())
print(ranked.height)
