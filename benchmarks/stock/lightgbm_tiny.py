import sys

import lightgbm
import numpy as np

x = np.random.default_rng(0).random((500, 8))
data = lightgbm.Dataset(x, x.sum(axis=1))
print(lightgbm.train({"num_threads": int(sys.argv[1]), "verbose": -1}, data, 2500).num_trees())
