import re
import sys
from multiprocessing.pool import ThreadPool
from pathlib import Path

text = Path("tenth.txt").read_text()


def repeats(letter):
    return len(re.findall(rf"\b(\w*{letter}\w*) \1\b", text))


with ThreadPool(int(sys.argv[1])) as pool:
    print(sum(pool.map(repeats, "abcdefghijkl", 1)))
