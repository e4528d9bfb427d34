import random
import sys

from joblib import Parallel, delayed


def farthest(seed):
    rng, place, record = random.Random(seed), 0, 0
    for _ in range(500_000):
        place += 1 if rng.random() < 0.5 else -1
        record = max(record, abs(place))
    return record


print(max(Parallel(int(sys.argv[1]))(delayed(farthest)(seed) for seed in range(36))))
