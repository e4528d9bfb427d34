import numpy as np
import pandas as pd


def batches(table, size):
    batch = []
    for _, row in table.iterrows():
        batch.append((row["price"], row["count"]))
        if len(batch) == size:
            yield np.array(batch)
            batch = []


orders = pd.read_parquet("orders.parquet").head(60_000)
print(sum(len(batch) for batch in batches(orders, 256)))
