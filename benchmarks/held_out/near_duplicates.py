import sys
from difflib import SequenceMatcher
from pathlib import Path

import dask

titles = [line[:70] for line in Path("reviews.txt").read_text().splitlines()]
known, incoming = titles[:200], titles[200:360]


@dask.delayed
def match(batch):
    best = []
    for title in batch:
        scores = [SequenceMatcher(None, title, other).ratio() for other in known]
        best.append(max(scores))
    return best


tasks = [match(incoming[i : i + 20]) for i in range(0, len(incoming), 20)]
results = dask.compute(*tasks, num_workers=int(sys.argv[1]))
print("likely duplicates", sum(score > 0.6 for batch in results for score in batch))
