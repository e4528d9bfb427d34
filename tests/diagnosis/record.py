"""Record `recorded/` anew, on a quiet 2-core machine: `python tests/diagnosis/record.py [NAME...]`.

Each function named CAUSE_VARIANT is a program with that cause planted in it.
"""

import hashlib
import json
import multiprocessing
import os
import queue
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

BLOCK = bytes(8 << 20)


def spin(millions):
    total = 0
    for i in range(int(millions * 1e6)):
        total += i * i


def hash_block(times=1):
    for _ in range(times):
        hashlib.md5(BLOCK).digest()


def in_threads(work, items):
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(work, items))


def in_processes(work, items, *, chunk=1, processes=2):
    with multiprocessing.Pool(processes) as pool:
        pool.map(work, items, chunk)


def consume(items, work, size):
    while items.get() is not None:
        work(size)


def produce(items, consumers):
    [consumer.start() for consumer in consumers]
    for item in range(60):
        spin(1)
        items.put(item)
    [items.put(None) for _ in consumers]
    [consumer.join() for consumer in consumers]


def scales_processes():
    in_processes(spin, [1] * 100)


def scales_threads():
    in_threads(hash_block, [2] * 180)


def gil_loops():
    in_threads(spin, [1] * 50)


def gil_calls():
    in_threads(lambda n: sum(range(n)), [30_000_000] * 6)


def imbalance_tail():
    in_processes(spin, [60, 12])


def imbalance_chunk():
    in_processes(spin, [1] * 60, chunk=100)


def serial_first():
    spin(40)
    in_processes(spin, [1] * 50)


def serial_rounds():
    with multiprocessing.Pool(2) as pool:
        for _ in range(20):
            spin(2)
            pool.map(spin, [1, 1], 1)


def starved_processes():
    items = multiprocessing.Queue(8)
    produce(items, [multiprocessing.Process(target=consume, args=(items, spin, 0.25)) for _ in range(2)])


def starved_threads():
    items = queue.Queue(8)
    produce(items, [threading.Thread(target=consume, args=(items, hash_block, 1)) for _ in range(2)])


def oversubscribed_pool():
    in_processes(spin, [1] * 100, processes=8)


def waiting_sleep():
    in_threads(lambda _: (time.sleep(0.05), spin(0.1)), range(80))


def waiting_lock():
    lock = threading.Lock()

    def locked(_):
        with lock:
            hash_block(2)

    in_threads(locked, range(100))


def disk_sync():
    def write(until):
        with tempfile.TemporaryFile(buffering=0) as file:
            while time.monotonic() < until:
                file.write(BLOCK[:65536])
                os.fsync(file.fileno())

    in_threads(write, [time.monotonic() + 2] * 2)


def overhead_tasks():
    with multiprocessing.Pool(2) as pool:
        sum(pool.imap(abs, range(70_000)))


def overhead_pools():
    for _ in range(200):
        in_processes(abs, range(4))


def record(name):
    from fullbore.core import job, run

    result = run(job("command", sys.executable, __file__, "--play", name))
    first, *events = Path(result.run_file).read_text().splitlines(keepends=True)
    header = json.loads(first) | {"folder": ".", "spec": {"kind": "command", "command": ["program"]}}
    header["machine"]["hostname"] = "recorded"
    (Path(__file__).parent / "recorded" / f"{name}.jsonl").write_text(
        json.dumps(header) + "\n" + "".join(events)
    )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--play"]:
        globals()[sys.argv[2]]()
    else:
        for each in sys.argv[1:] or [path.stem for path in Path(__file__).parent.glob("recorded/*.jsonl")]:
            record(each)
