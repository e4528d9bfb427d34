"""Suggest a spelling for each mistyped word. Usage: python suggest.py TEXT WORKERS WORDS"""

import difflib
import sys
from collections import Counter
from concurrent import futures
from functools import partial
from pathlib import Path


def suggest(typo: str, words: list[str]) -> str:
    best = difflib.get_close_matches(typo, words, n=1)
    return best[0] if best else "?"


def main(text: Path, workers: int, count: int) -> None:
    words = [word for word, _ in Counter(text.read_text("utf-8").split()).most_common(8000)]
    typos = [word[:2] + word[3:] for word in words if len(word) > 5][:count]
    with futures.ThreadPoolExecutor(workers) as pool:
        answers = pool.map(partial(suggest, words=words), typos)
        for done, (typo, answer) in enumerate(zip(typos, answers, strict=True), 1):
            print(f"{done}/{len(typos)} {typo}: {answer}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]))
