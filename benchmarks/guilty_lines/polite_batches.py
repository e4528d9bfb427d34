"""A pause after each batch, to stay within a rate limit."""

import hashlib
import time
from concurrent.futures import ThreadPoolExecutor


def derive(n: int) -> bytes:
    return hashlib.pbkdf2_hmac("sha256", b"%d" % n, b"salt", 200_000)


with ThreadPoolExecutor(2) as pool:
    for _ in range(6):
        list(pool.map(derive, range(12)))
        time.sleep(0.15)  # guilty
