import sys
import time
from multiprocessing import Pool

from tqdm import tqdm


def cube(row):
    time.sleep(0.01)
    return row**3


with Pool() as pool:
    print(sum(tqdm(pool.imap_unordered(cube, range(30)), total=30, file=sys.stdout)))
