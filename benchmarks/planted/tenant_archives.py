"""Compresses uploads in threads, routed by tenant; one tenant sends most of them, so one thread does."""

import bz2
import random
import sys
from concurrent.futures import ThreadPoolExecutor

UPLOADS = 160


def archive(upload: int) -> int:
    return len(bz2.compress(random.Random(upload).randbytes(150_000)))


def main(workers: int) -> None:
    tenants = random.Random(4).choices(range(8), weights=[75, 4, 4, 4, 4, 3, 3, 3], k=UPLOADS)
    # One lane for each group of tenants keeps every tenant's uploads in order.
    lanes = [ThreadPoolExecutor(1) for _ in range(workers)]
    pending = [lanes[tenant % workers].submit(archive, i) for i, tenant in enumerate(tenants)]
    print(sum(future.result() for future in pending), "bytes")
    for lane in lanes:
        lane.shutdown()


main(int(sys.argv[1]))
