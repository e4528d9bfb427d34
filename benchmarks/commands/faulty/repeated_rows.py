"""Each part also takes the next one's first row."""

import os
import sys
from multiprocessing import Pool
from pathlib import Path

rows, size = range(5040), 5040 // os.cpu_count()


def write(part):
    lines = (f"{row},{row * row % 97}\n" for row in rows[part * size : (part + 1) * size + 1])
    Path(sys.argv[1], f"part-{part}.csv").write_text("id,value\n" + "".join(lines))


with Pool() as pool:
    pool.map(write, range(os.cpu_count()))
