"""Integrates on ever finer meshes with joblib; the sorted list is cut in blocks, and the last is slowest."""

import math
import sys

from joblib import Parallel, delayed

CELLS = 105


def integrate(meshes: list[int]) -> list[float]:
    return [sum(math.exp(-((i / n) ** 2)) for i in range(n)) / n for n in meshes]


if __name__ == "__main__":
    jobs = int(sys.argv[1])
    sizes = [CELLS * level**2 for level in range(1, 81)]
    width = math.ceil(len(sizes) / jobs)
    blocks = [sizes[i : i + width] for i in range(0, len(sizes), width)]
    print(Parallel(jobs)(delayed(integrate)(block) for block in blocks)[-1][-1])
