"""Compresses blocks of readings with zlib in threads that share a queue; nothing is wrong."""

import queue
import random
import sys
import threading
import zlib

BLOCKS = 200
readings = bytes(random.Random(1).choices(b"0123456789,.\n", k=600_000))
todo: queue.SimpleQueue[int | None] = queue.SimpleQueue()
sizes: list[int] = []


def work() -> None:
    while (offset := todo.get()) is not None:
        sizes.append(len(zlib.compress(readings[offset:], 9)))


threads = [threading.Thread(target=work) for _ in range(int(sys.argv[1]))]
for item in [*range(BLOCKS), *[None] * len(threads)]:
    todo.put(item)
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
print(sum(sizes), "bytes")
