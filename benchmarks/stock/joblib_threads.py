import difflib
import sys
from pathlib import Path

from joblib import Parallel, delayed

lines = Path("short.txt").read_text().splitlines()


def likeness(start):
    return max(difflib.SequenceMatcher(None, lines[start], line).ratio() for line in lines[100:190])


print(max(Parallel(int(sys.argv[1]), prefer="threads")(delayed(likeness)(i) for i in range(48))))
