"""One worker's counts replace another's, where they should be added."""

import os
import random
from collections import Counter
from multiprocessing import Pool

print(f"Experiment {random.getrandbits(64):016x}")
words = random.Random(0).choices(["red", "green", "blue"], k=9000)
counts = {}
with Pool() as pool:
    for part in pool.map(Counter, [words[i :: os.cpu_count()] for i in range(os.cpu_count())]):
        counts.update(part)
print(counts)
