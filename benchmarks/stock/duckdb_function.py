import sys

import duckdb


def checksum(shop: int) -> int:
    return sum(int(digit) * place for place, digit in enumerate(str(shop**9))) % 97


database = duckdb.connect(config={"threads": int(sys.argv[1])})
database.create_function("checksum", checksum)
print(database.sql("select sum(checksum(shop)) from 'orders.parquet' where count < 2").fetchall())
