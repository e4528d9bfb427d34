"""Finds edges in frames with consumer processes; the one process that renders the frames is saturated."""

import math
import sys
from itertools import pairwise
from multiprocessing import Process, Queue

FRAMES = 210


def render(frames: Queue, consumers: int) -> None:
    for t in range(FRAMES):
        pixels = (math.sin(math.hypot(x - 100, y - 80) / 5 - t) for y in range(160) for x in range(200))
        frames.put(bytes(int(127 + 127 * pixel) for pixel in pixels))
    for _ in range(consumers):
        frames.put(None)


def detect(frames: Queue) -> None:
    print(sum(abs(a - b) > 20 for frame in iter(frames.get, None) for a, b in pairwise(frame)), "edges")


if __name__ == "__main__":
    n = int(sys.argv[1])
    channel = Queue(8)
    stages = [Process(target=render, args=(channel, n))]
    stages += [Process(target=detect, args=(channel,)) for _ in range(n)]
    for stage in stages:
        stage.start()
    for stage in stages:
        stage.join()
