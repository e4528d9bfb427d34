import sys
from multiprocessing import Pool

import sympy as sp
from tqdm import tqdm

x = sp.Symbol("x")


def expansion(k):
    f = sp.exp(sp.sin(k * x)) / (1 + k * x**2)
    return k, str(sp.series(f, x, 0, 7).removeO())


if __name__ == "__main__":
    ks = range(1, 35)
    with Pool(int(sys.argv[1])) as pool:
        table = dict(tqdm(pool.imap_unordered(expansion, ks), total=len(ks)))
    print(table[3])
