import polars as pl

words = pl.read_csv("words.txt", has_header=False, new_columns=["word"])
for length in (3, 4):
    endings = words.group_by(ending=pl.col("word").str.tail(length)).agg(pl.col("word").n_unique())
    print(endings.sort("word", "ending").tail(3))
