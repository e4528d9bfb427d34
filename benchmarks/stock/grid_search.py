import sys

import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV

x = np.random.default_rng(0).random((2000, 1200))
grid = {"alpha": [0.1, 0.3, 1, 3]}
search = GridSearchCV(KernelRidge(), grid, cv=3, n_jobs=int(sys.argv[1]), refit=False).fit(x, x[:, 0])
print(search.best_params_)
