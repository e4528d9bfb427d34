import multiprocessing
import sys


def mean_of(number):
    import pandas as pd

    return pd.Series(range(number + 1)).mean()


if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(int(sys.argv[1]), maxtasksperchild=1) as pool:
        print(sum(pool.map(mean_of, range(12), 1)))
