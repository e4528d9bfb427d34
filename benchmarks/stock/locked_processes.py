import lzma
import multiprocessing
import sys
from pathlib import Path

text, lock = Path("short.txt").read_bytes(), multiprocessing.Lock()


def archive(start):
    with lock:
        return len(lzma.compress(text[start : start + 150_000]))


with multiprocessing.Pool(int(sys.argv[1])) as pool:
    print(sum(pool.map(archive, range(60), 1)))
