"""Shades map tiles in threads; every tile stays in a cache, which grows steadily to about 900 MB."""

import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache

import numpy as np

TILES = 900  # 1 MB each, which bounds the growth
SHADING_PASSES = 3


@cache
def tile(number: int) -> np.ndarray:
    heights = np.random.default_rng(number).random(125_000)
    for _ in range(SHADING_PASSES):
        np.sin(heights, out=heights)
        heights += 0.5
    return heights


with ThreadPoolExecutor(int(sys.argv[1])) as executor:
    print(max(shaded.max() for shaded in executor.map(tile, range(TILES))))
