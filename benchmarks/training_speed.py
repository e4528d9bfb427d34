"""The numba engine beside the faster of gensim's two modes, and beside an older Fullbore, on the dictionary.

The sides take turns to train one model for an epoch, on the usable cores, in rounds whose order alternates. A
figure is the median over rounds. gensim's slower mode is dropped after the first round. Its iterable mode is
given lists that are already in memory.

Fullbore's time is all of `train(model, corpus)`, with its tables, its quality check and FastText's final
vectors. gensim's is that of `model.train` without FastText's final vectors, which take it several seconds
more. Neither includes the vocabulary, the first reading of the corpus, or compiling.

gensim trains the model of the whole corpus on a `--share` of the shuffled lines, and its time is scaled up.
What it takes to train two lines is its fixed cost, and is counted only once.
"""

import argparse
import functools
import logging
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from gensim.models import Doc2Vec
from gensim.models.doc2vec import TaggedDocument
from measuring import Targets, dictionary_corpus, interleaved, median_ratio, seconds
from training_cases import CASES

from fullbore.core import Corpus, train, usable_cores

OVER_RELEASE, BESIDE_RELEASE = 1.3, ("skipgram", "cbow", "dbow", "dm")
TOPICS = 100
# For each case that is named on its input, another Python's Fullbore trains an epoch and prints the time.
RELEASE = """
import logging, sys, time
from training_cases import CASES
from fullbore.core import Corpus, train
logging.disable(logging.WARNING)
corpus, size, workers, models = Corpus(sys.argv[1]), int(sys.argv[2]), int(sys.argv[3]), {}
for name in map(str.strip, sys.stdin):
    if name not in models:
        models = {name: CASES[name].ready(corpus, size)}
    began = time.perf_counter()
    train(models[name], corpus, workers=workers, epochs=1)
    print(time.perf_counter() - began, flush=True)
"""


class Contest:
    def __init__(self, options: Any, folder: Path) -> None:
        self.targets, self._options, self._workers = Targets(), options, usable_cores()
        path = dictionary_corpus()
        self._corpus, self._lines = Corpus(path), path.read_text().splitlines()
        some = self._lines[: round(options.share * len(self._lines))]
        self._sentences = [[*map(sys.intern, line.split())] for line in some]
        self._files = {count: folder / f"{count}.txt" for count in (2, len(some))}
        for count, file in self._files.items():
            file.write_text("".join(f"{line}\n" for line in some[:count]))
        self._release: Any = options.release and subprocess.Popen(
            [options.release, "-c", RELEASE, path, str(options.size), str(self._workers)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            cwd=Path(__file__).parent,
            text=True,
        )

    def compare(self, name: str) -> None:
        case, corpus = CASES[name], self._corpus
        if case.has_topics:
            corpus = Corpus(_tagged(map(str.split, self._lines), has_topics=True))
        model = case.ready(corpus, self._options.size)
        names = ["iterable"] if case.has_topics else ["corpus_file", "iterable"]
        modes = {mode: functools.partial(self._stock, model, mode, case.has_topics) for mode in names}
        sides = {"ours": lambda: seconds(lambda: train(model, corpus, workers=self._workers, epochs=1))}
        if self._release and name in BESIDE_RELEASE:
            sides["release"] = functools.partial(self._released, name)
        first = interleaved(modes | sides, 1)
        faster = min(modes, key=lambda mode: first[mode])
        others = interleaved(sides | {faster: modes[faster]}, self._options.rounds - 1)
        times = {side: first[side] + others[side] for side in others}
        for side, own in times.items():
            self.targets.figure(f"{name}: {side}", corpus.total_words / statistics.median(own), "words/s")
        for side, target in ((faster, case.target), ("release", OVER_RELEASE)):
            if side in times:
                self.targets.at_least(
                    f"{name}: over {side}", median_ratio(times[side], times["ours"]), target
                )

    def close(self) -> None:
        if self._release:
            self._release.communicate()

    def _released(self, name: str) -> float:
        print(name, file=self._release.stdin, flush=True)
        return float(self._release.stdout.readline())

    def _stock(self, model: Any, mode: str, has_topics: bool) -> float:
        def epoch(count: int) -> tuple[float, int]:
            lists = self._sentences[:count]
            words = sum(map(len, lists))
            source: dict[str, Any] = {"corpus_file": str(self._files[count])}
            if mode == "iterable":
                source = {
                    "corpus_iterable": [*_tagged(lists, has_topics)] if isinstance(model, Doc2Vec) else lists
                }
            return seconds(
                lambda: model.train(**source, total_examples=count, total_words=words, epochs=1)
            ), words

        model.workers, model._clear_post_train = self._workers, lambda: None
        (fixed_s, _), (share_s, words) = map(epoch, self._files)
        del model._clear_post_train
        return fixed_s + (share_s - fixed_s) * self._corpus.total_words / words


def _tagged(texts: Any, has_topics: bool) -> Any:
    for row, words in enumerate(texts):
        topics = [f"topic {row % TOPICS}", f"source {row // TOPICS % TOPICS}"] if has_topics else []
        yield TaggedDocument(words, [row, *topics])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--models", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument(
        "--release", metavar="PYTHON", help="a Python in which an older Fullbore is installed"
    )
    parser.add_argument("--share", type=float, default=0.1, help="of the lines, for gensim (default 0.1)")
    parser.add_argument("--size", type=int, default=100)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        contest = Contest(options, Path(folder))
        for name in options.models:
            contest.compare(name)
        contest.close()
    contest.targets.finish()


if __name__ == "__main__":
    main()
