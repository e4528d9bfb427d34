import sys
from pathlib import Path

from joblib import Parallel, delayed


def length_of(number, lines):
    return len(lines[number])


lines = [line.split() for line in Path("short.txt").read_text().splitlines()]
print(sum(Parallel(int(sys.argv[1]), batch_size=1)(delayed(length_of)(i, lines) for i in range(50))))
