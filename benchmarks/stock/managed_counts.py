import multiprocessing
import sys
from pathlib import Path


def count(part, counts):
    for word in Path("short.txt").read_text().split()[part:30_000:4]:
        counts[word] = counts.get(word, 0) + 1


with multiprocessing.Manager() as manager, multiprocessing.Pool(int(sys.argv[1])) as pool:
    counts = manager.dict()
    pool.starmap(count, [(part, counts) for part in range(4)])
    print(len(counts) > 0)
