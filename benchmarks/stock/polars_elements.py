import polars as pl


def band(price):
    return sum(price > edge for edge in range(0, 90, 3))


orders = pl.read_parquet("orders.parquet").head(300_000).lazy()
bands = [(pl.col("price") * k).map_elements(band, pl.Int64).alias(f"band{k}") for k in (1, 2, 3, 4)]
print(orders.select(bands).collect().sum())
