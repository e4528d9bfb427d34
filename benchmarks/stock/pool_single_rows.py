import multiprocessing
import sys

import pandas as pd


def with_tax(price):
    return round(price * 1.2, 2)


prices = pd.read_parquet("orders.parquet")["price"].head(60_000).tolist()
with multiprocessing.Pool(int(sys.argv[1])) as pool:
    print(sum(pool.imap(with_tax, prices)))
