"""A row-wise apply makes a feature, before BLAS does the heavy work."""

import numpy as np
import pandas as pd

table = pd.DataFrame(np.random.default_rng(0).random((130_000, 2)), columns=["price", "count"])
table["total"] = table.apply(lambda row: row["price"] * row["count"] + row["price"], axis=1)  # guilty
matrix = np.resize(table["total"].to_numpy(), (2000, 2000))
for _ in range(8):
    product = matrix @ matrix
