import os
import sys
from multiprocessing import Pool
from pathlib import Path


def write(part):
    lines = (f"{row},{row * row % 97}\n" for row in range(part, 5003, os.cpu_count()))
    path = Path(sys.argv[1], f"part-{part}.csv")
    path.write_text("id,value\n" + "".join(lines))
    print("wrote", path)


with Pool() as pool:
    pool.map(write, range(os.cpu_count()))
