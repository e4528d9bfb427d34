import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import scipy.fft

image = np.random.default_rng(0).random((512, 512))


def energy(shift):
    return np.abs(scipy.fft.fft2(image + shift)).sum()


with ThreadPoolExecutor(int(sys.argv[1])) as pool:
    print(sum(pool.map(energy, range(900))))
