import gzip
import multiprocessing
import os
import sys

import duckdb


def report(shop):
    query = f"select * from 'orders.parquet' limit 30000 offset {shop * 1000}"
    return str(duckdb.connect(config={"threads": 1}).sql(query).fetchall()).encode()


with multiprocessing.Pool(int(sys.argv[1])) as pool, gzip.open(os.devnull, "wb") as archive:
    for text in pool.imap(report, range(16)):
        archive.write(text)
