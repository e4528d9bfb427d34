import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from scipy.spatial import KDTree

points = np.random.default_rng(0).random((50_000, 6))
tree, lock = KDTree(points), threading.Lock()


def nearest(start):
    with lock:
        return tree.query(points[start::80] + 0.01, 20)[0].sum()


with ThreadPoolExecutor(int(sys.argv[1])) as pool:
    print(sum(pool.map(nearest, range(110))))
