import sys

import numpy as np

table = np.random.default_rng().normal(size=(200, 200))
np.save(f"{sys.argv[1]}/product.npy", table @ table)
