import os
import sys

import duckdb

database = duckdb.connect(config={"threads": int(sys.argv[1])})
orders = database.sql("select *, md5(price::text) as code from 'orders.parquet' where count < 4").df()
orders.to_csv(os.devnull)
