import sys

import lightgbm as lgb
import pandas as pd

orders = pd.read_parquet("orders.parquet")
by_customer = orders.groupby("customer")
orders["usual_price"] = by_customer["price"].transform(lambda s: s.ewm(span=5).mean().shift())
orders["visit"] = by_customer.cumcount()
columns = ["product", "day", "quantity", "weight", "usual_price", "visit"]
train = lgb.Dataset(orders[columns], orders["price"] * orders["quantity"])
params = {"objective": "regression", "num_threads": int(sys.argv[1]), "verbose": -1}
model = lgb.train(params, train, num_boost_round=60)
print(dict(zip(columns, model.feature_importance().tolist(), strict=True)))
