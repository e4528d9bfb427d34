import sys

from joblib import Parallel, delayed


def simulate(steps):
    return sum(step * step % 7 for step in range(steps))


with Parallel(int(sys.argv[1])) as parallel:
    for _ in range(22):
        totals = parallel(delayed(simulate)(steps) for steps in (1_500_000, 300_000))
print(totals)
