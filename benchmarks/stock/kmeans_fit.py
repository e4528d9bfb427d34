import numpy as np
from sklearn.cluster import KMeans

points = np.random.default_rng(0).random((100_000, 32))
print(KMeans(96, init="random", n_init=1, max_iter=120, tol=0, random_state=0).fit(points).n_iter_)
