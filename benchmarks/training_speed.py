"""The numba engine beside the faster of gensim's two modes, and Debian's fasttext, on the dictionary corpus.

Each side trains one epoch of the whole corpus from the same untrained model, on the usable cores, in rounds
whose order alternates. A figure is the median over rounds. gensim's slower mode is dropped after the first
round. Its iterable mode is given lists that are already in memory.

Fullbore's time is all of `train(model, corpus)`, with its tables and FastText's final vectors, and gensim's
is that of `model.train` without FastText's final vectors, which take it several seconds more. Neither
includes the vocabulary, the first reading of the corpus, or compiling. fasttext's time is that of its
training alone, from the speed that it prints, with gensim's parameters. The speed-up from one worker compares
epochs alone.

Inference is of 20,000 documents. gensim's `infer_vector` runs in a loop and on a pool of threads, and the
faster counts.
"""

import argparse
import functools
import logging
import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from gensim.models import Doc2Vec, FastText
from gensim.models.doc2vec import TaggedDocument
from measuring import Targets, dictionary_corpus, interleaved, median_ratio, seconds
from training_cases import CASES

from fullbore.core import Corpus, infer, train, usable_cores

INFERRED = 20_000
COMPILE = """
import time
from fullbore.core.training.native.pool import load_code
began = time.perf_counter()
load_code()
print(time.perf_counter() - began)
"""


class Contest:
    def __init__(self, path: Path, size: int, workers: int, rounds: int) -> None:
        self.targets, self.path, self.corpus = Targets(), path, Corpus(path)
        self.size, self.workers, self.rounds = size, workers, rounds
        with path.open() as file:
            self.sentences = [[sys.intern(word) for word in line.split()] for line in file]
        self.documents = [TaggedDocument(words, [row]) for row, words in enumerate(self.sentences)]

    def training(self, name: str) -> None:
        epochs_s: dict[int, list[float]] = {1: [], self.workers: []}

        def ours(workers: int) -> float:
            model = CASES[name].untrained(self.corpus, self.size)
            results = []
            wall_s = seconds(lambda: results.append(train(model, self.corpus, workers=workers, epochs=1)))
            epochs_s[workers].append(results[0].training_s)
            return wall_s

        modes = {mode: functools.partial(self._stock, name, mode) for mode in ("corpus_file", "iterable")}
        sides = {"ours": functools.partial(ours, self.workers), "alone": functools.partial(ours, 1)}
        first = interleaved(modes | sides, 1)
        faster = min(modes, key=lambda mode: first[mode])
        others = interleaved(sides | {faster: modes[faster]}, self.rounds - 1)
        theirs_s, ours_s = (first[side] + others[side] for side in (faster, "ours"))
        speed = self.corpus.total_words / statistics.median(ours_s)
        self.targets.figure(f"{name}: speed", speed, "words/s")
        self.targets.at_least(
            f"{name}: against gensim's {faster}", median_ratio(theirs_s, ours_s), CASES[name].target
        )
        if CASES[name].kind is FastText:
            ratio = speed / self._fasttext_speed(name.removeprefix("fasttext-"))
            self.targets.at_least(f"{name}: against Debian's fasttext", ratio, CASES[name].target)
        gain = median_ratio(epochs_s[1], epochs_s[self.workers])
        self.targets.at_least(f"{name}: from 1 to {self.workers} workers", gain, 0.85 * self.workers)

    def inference(self, name: str) -> None:
        model, texts = CASES[name].untrained(self.corpus, self.size), self.sentences[:INFERRED]
        train(model, self.corpus, workers=self.workers, epochs=1)
        model.epochs = Doc2Vec().epochs
        with ThreadPoolExecutor(self.workers) as pool:
            sides: dict[str, Callable[[], Any]] = {
                "loop": lambda: [model.infer_vector(words) for words in texts],
                "pool": lambda: list(pool.map(model.infer_vector, texts)),
                "ours": lambda: infer(model, texts, workers=self.workers),
            }
            times = interleaved(
                {side: functools.partial(seconds, sides[side]) for side in sides}, self.rounds
            )
        theirs_s = min(times["loop"], times["pool"], key=statistics.median)
        self.targets.figure(f"{name}: inference", INFERRED / statistics.median(times["ours"]), "docs/s")
        self.targets.at_least(
            f"{name}: inference, against infer_vector", median_ratio(theirs_s, times["ours"]), 10
        )

    def compiling(self) -> None:
        with tempfile.TemporaryDirectory() as folder:
            empty = os.environ | {"NUMBA_CACHE_DIR": folder}
            printed = subprocess.check_output([sys.executable, "-c", COMPILE], env=empty)
        self.targets.at_most("compiling, once for every model and size", float(printed), 20, "s")

    def _stock(self, name: str, mode: str) -> float:
        model = CASES[name].untrained(self.corpus, self.size)
        model.workers, model._clear_post_train = self.workers, lambda: None
        lists = self.documents if isinstance(model, Doc2Vec) else self.sentences
        source = {"corpus_file": str(self.path)} if mode == "corpus_file" else {"corpus_iterable": lists}
        totals = {"total_examples": len(self.corpus), "total_words": self.corpus.total_words}
        return seconds(lambda: model.train(**source, **totals, epochs=1))

    def _fasttext_speed(self, mode: str) -> float:
        if not shutil.which("fasttext"):
            sys.exit("The comparison needs a Debian package: sudo apt-get install fasttext")
        flags = {
            "input": self.path,
            "dim": self.size,
            "thread": self.workers,
            "epoch": 1,
            "t": 1e-3,
            "lr": 0.025,
        }
        with tempfile.TemporaryDirectory() as folder:
            arguments = [str(part) for flag, value in flags.items() for part in (f"-{flag}", value)]
            command = ["fasttext", mode, *arguments, "-output", f"{folder}/model"]
            printed = subprocess.run(command, capture_output=True, text=True, check=True).stderr
        return self.workers * float(re.findall(r"words/sec/thread:\s*(\d+)", printed)[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--models", nargs="*", choices=CASES, default=list(CASES))
    parser.add_argument("--inference", nargs="*", choices=["dbow", "dm"], default=["dbow", "dm"])
    parser.add_argument("--size", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    contest = Contest(dictionary_corpus(), arguments.size, max(2, usable_cores()), arguments.rounds)
    contest.compiling()
    train(FastText(min_count=1, bucket=10), contest.sentences[:10])  # loads the compiled code
    for name in arguments.models:
        contest.training(name)
    for name in arguments.inference:
        contest.inference(name)
    contest.targets.finish()


if __name__ == "__main__":
    main()
