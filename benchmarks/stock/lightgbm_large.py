import sys

import lightgbm
import numpy as np

rng = np.random.default_rng(0)
x = rng.random((150_000, 40), np.float32)
data = lightgbm.Dataset(x, x[:, :9].sum(axis=1))
print(lightgbm.train({"num_threads": int(sys.argv[1]), "verbose": -1}, data, 120).num_trees())
