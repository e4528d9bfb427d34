import sys

import duckdb

con = duckdb.connect(config={"threads": int(sys.argv[1])})
con.execute("CREATE TABLE orders AS SELECT * FROM 'orders.parquet'")
QUERY = """
    SELECT a.day // 7 AS week, count(*) AS pairs, avg(abs(ln(a.price / b.price))) AS spread
    FROM orders a JOIN orders b ON a.product = b.product
    WHERE a.customer <> b.customer AND b.quantity >= ?
    GROUP BY week ORDER BY spread DESC LIMIT 3
"""
for quantity in (1, 6):
    print(quantity, con.execute(QUERY, [quantity]).fetchall())
