import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np


def noise(seed):
    return np.full((1500, 1500), float(seed))


with ProcessPoolExecutor(int(sys.argv[1])) as pool:
    print(sum(image[0, 0] for image in pool.map(noise, range(70))))
