import random
from multiprocessing import Pool


def hits(draws):
    return sum(random.random() ** 2 + random.random() ** 2 < 1 for _ in range(draws))


with Pool() as pool:
    print(f"pi is about {sum(pool.map(hits, [5000] * 8)) / 10_000:.3f}")
