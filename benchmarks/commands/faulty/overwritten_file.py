import gzip
import os
import sys
from multiprocessing import Pool


def write(part):
    with gzip.open(f"{sys.argv[1]}/squares.txt.gz", "wt") as file:
        file.writelines(f"{row * row}\n" for row in range(part, 3000, os.cpu_count()))


with Pool() as pool:
    pool.map(write, range(os.cpu_count()))
print("Saved.")
