"""joblib's workers simulate, and the parent indexes what they found."""

import random
import sqlite3

from joblib import Parallel, delayed


def simulate(seed: int) -> float:
    generator = random.Random(seed)
    return sum(generator.gauss(0, 1) for _ in range(200_000))


totals = Parallel(2)(delayed(simulate)(seed) for seed in range(48))
database = sqlite3.connect(":memory:")
database.execute("create table walks (key primary key, total)")
rows = [(total,) for total in totals] * 12_000
database.executemany("insert into walks values (random(), ?)", rows)  # guilty
