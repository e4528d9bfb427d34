import sys

import duckdb

database = duckdb.connect(config={"threads": int(sys.argv[1])})
query = "select shop, count(distinct md5(price::text)) from 'orders.parquet' group by shop"
for _ in range(3):
    print(len(database.sql(query).fetchall()))
