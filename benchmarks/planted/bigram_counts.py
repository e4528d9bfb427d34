"""Counts word pairs in a thread pool; the counting is pure Python, so it holds the GIL."""

import itertools
import random
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from tqdm import tqdm

DOCUMENTS = 110
WORDS = [f"Word{i}" for i in range(30)]


def bigrams(seed: int) -> Counter[tuple[str, str]]:
    counts: Counter[tuple[str, str]] = Counter()
    for first, second in itertools.pairwise(random.Random(seed).choices(WORDS, k=40_000)):
        counts[first.lower(), second.lower()] += 1
    return counts


total: Counter[tuple[str, str]] = Counter()
with ThreadPoolExecutor(int(sys.argv[1])) as executor:
    for part in tqdm(executor.map(bigrams, range(DOCUMENTS)), total=DOCUMENTS):
        total.update(part)
print(total.most_common(1))
