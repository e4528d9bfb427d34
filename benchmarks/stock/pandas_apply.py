import pandas as pd

orders = pd.read_parquet("orders.parquet").head(400_000)
totals = orders.apply(lambda row: row["price"] * row["count"], axis=1)
print(totals.sum())
