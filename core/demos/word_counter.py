"""The script that the `tune` demo tunes: an ordinary use of threads, written as a user might.

Compressing lets go of the GIL and counting does not, so threads help only up to a point.

Usage: python -m fullbore.core.demos.word_counter FILE THREADS
"""

import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from .. import progress

PAGE_LETTERS = 20_000
PAGES = 40_000


def index_page(page: str) -> None:
    counts: dict[str, int] = {}
    for word in page.split():
        counts[word] = counts.get(word, 0) + 1
    ranked = sorted(counts, key=lambda word: (-counts[word], word))
    zlib.compress(" ".join([page[: PAGE_LETTERS // 2], *ranked]).encode())
    progress.advance()


def main(path: Path, threads: int) -> None:
    text = path.read_text("utf-8")
    pages = [text[start : start + PAGE_LETTERS] for start in range(0, len(text), PAGE_LETTERS)]

    def work(thread: int) -> None:
        for number in range(thread, PAGES, threads):
            index_page(pages[number % len(pages)])

    progress.phase("counting", total=PAGES, unit="pages")
    with ThreadPoolExecutor(threads) as pool:
        list(pool.map(work, range(threads)))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
