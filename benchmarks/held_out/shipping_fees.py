import pandas as pd

RATES = {"north": 1.4, "south": 1.0, "east": 1.2, "west": 1.3}


def fee(order):
    if order["price"] * order["quantity"] > 200:
        return 0.0
    return 2.5 + RATES[order["region"]] * order["weight"] * order["quantity"]


orders = pd.read_parquet("orders.parquet")
orders["fee"] = orders.apply(fee, axis=1)
print(orders.groupby("region")["fee"].sum())
