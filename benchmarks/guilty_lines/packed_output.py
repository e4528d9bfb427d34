"""A pool renders, and gzip packs the output on one core."""

import multiprocessing
import random
import subprocess


def render(seed: int) -> bytes:
    generator = random.Random(seed)
    return bytes(max(generator.choices(b"abcdefgh", k=12)) for _ in range(50_000))


with multiprocessing.get_context("fork").Pool(2) as pool:
    frames = pool.map(render, range(44), 1)
subprocess.run(["gzip", "-8"], input=b"".join(frames), stdout=subprocess.DEVNULL, check=True)  # guilty
