"""Threads compress pages, which frees the GIL, and then count their words, which does not."""

import lzma
import random
from concurrent.futures import ThreadPoolExecutor

page = " ".join(map(str, random.choices(range(5000), k=50_000)))


def pack(text: str) -> int:
    return len(lzma.compress(text.encode()))


def count(text: str) -> int:
    return sum(len(word) for _ in range(8) for word in text.split() if word[-1] != "0")  # guilty


with ThreadPoolExecutor(2) as pool:
    list(pool.map(pack, [page] * 32))
    list(pool.map(count, [page] * 32))
