"""Threads hash in parallel, and then take turns to compress into one archive."""

import hashlib
import random
import threading
import zlib
from concurrent.futures import ThreadPoolExecutor

block = " ".join(map(str, random.choices(range(999), k=90_000))).encode()
archive, lock = zlib.compressobj(9), threading.Lock()


def sign(n: int) -> bytes:
    return hashlib.pbkdf2_hmac("sha256", b"%d" % n, b"salt", 200_000)


def store(n: int) -> None:
    with lock:
        archive.compress(block)  # guilty


with ThreadPoolExecutor(2) as pool:
    list(pool.map(sign, range(80)))
    list(pool.map(store, range(40)))
