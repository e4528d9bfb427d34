"""What a parquet file says of itself, and whether its pages bear that out. Its modules load pyarrow."""
