"""The corpus-file engine beside gensim's own corpus_file mode, on the dictionary corpus.

Speed. For each Doc2Vec mode and worker count, both sides train one epoch of the corpus's first 50,000 lines
from the same starting model, in pairs whose order alternates. The figure is the median of stock time over
Fullbore time. The first is `model.train(corpus_file=...)`, and the second is all of `train(model, corpus)`.
Neither includes the vocabulary, or the first reading of the corpus. The parameters are gensim's defaults.
Cores busy is the process's CPU time over that same time, as a share of the cores that the workers can use.

Exactness is counted on the whole corpus, and owes nothing to the audit or to the counts that gensim reports:
the model is rigged so that its vectors count how often they are trained (see `rig`). Word2Vec and FastText
have no vector for a line, so each line is given a word of its own, at its start and at its end.
Stock gensim is counted in the same way, at the largest worker count.
"""

import argparse
import copy
import functools
import logging
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from gensim.models import Doc2Vec, FastText, Word2Vec
from measuring import Targets, dictionary_corpus, interleaved, median_ratio, seconds

from fullbore.core import Corpus, train, usable_cores
from fullbore.core.training.vocabulary import ensure_vocabulary

DOC2VEC = {"dbow": {"dm": 0}, "dm": {"dm": 1}, "concat": {"dm": 1, "dm_concat": 1}}
MODELS: dict[str, Callable[..., Any]] = {
    **{mode: functools.partial(Doc2Vec, **options) for mode, options in DOC2VEC.items()},
    "word2vec": functools.partial(Word2Vec, sg=1),
    "fasttext": functools.partial(FastText, sg=1, max_n=0),
}
TINY_RATE = 2.0**-40


def train_stock(model: Any, path: Path, corpus: Corpus, workers: int) -> None:
    model.workers = workers
    model.train(corpus_file=str(path), total_examples=len(corpus), total_words=corpus.total_words, epochs=1)


def train_ours(model: Any, path: Path, corpus: Corpus, workers: int) -> None:
    train(model, corpus, engine="corpus-file", workers=workers, epochs=1)


def measure_speed(targets: Targets, mode: str, path: Path, worker_counts: list[int], rounds: int) -> None:
    corpus, start = Corpus(path), MODELS[mode]()
    ensure_vocabulary(start, corpus.encoded)
    busy: dict[Any, list[float]] = {}

    def timed(trainer: Callable[..., None], workers: int) -> float:
        model = copy.deepcopy(start)
        cpu_s = time.process_time()
        wall_s = seconds(lambda: trainer(model, path, corpus, workers))
        share = (time.process_time() - cpu_s) / wall_s / min(workers, usable_cores())
        busy.setdefault((trainer, workers), []).append(100 * share)
        return wall_s

    for workers in worker_counts:
        sides = {"stock": train_stock, "ours": train_ours}
        times = interleaved({name: functools.partial(timed, sides[name], workers) for name in sides}, rounds)
        case = f"{mode}, workers={workers}"
        targets.figure(f"{case}: speed", corpus.total_words / statistics.median(times["ours"]), "words/s")
        targets.at_least(
            f"{case}: against stock corpus_file", median_ratio(times["stock"], times["ours"]), 0.95
        )
        targets.at_least(f"{case}: cores busy", statistics.median(busy[train_ours, workers]), 90, "%")


def rig(mode: str, corpus: Corpus) -> Any:
    """A model in which every training step adds the same tiny amount to its input vectors, which start at 0.

    All words share one output, too large for such steps to change, and no prediction ever leaves one half.
    """
    model = MODELS[mode](vector_size=4, window=1, min_count=1, sample=0, alpha=TINY_RATE, min_alpha=TINY_RATE)
    ensure_vocabulary(model, corpus.encoded)
    model.hs, model.negative = 1, 0
    model.syn1 = np.ones_like(model.syn1neg)
    model.wv.expandos["code"] = [np.zeros(1, np.uint8)] * len(model.wv)
    model.wv.expandos["point"] = [np.zeros(1, np.uint32)] * len(model.wv)
    return model


def count_steps(model: Any, action: Callable[[], object]) -> np.ndarray:
    """How many steps `action` gives each document vector, or else each word vector."""
    words = model.wv.vectors_vocab if isinstance(model, FastText) else model.wv.vectors
    counters = model.dv.vectors if isinstance(model, Doc2Vec) else words
    words[:] = counters[:] = 0
    action()
    # At zero, FastText's table of the logistic function has 0.5, and that of the other models 0.494.
    return counters[:, 0] / (TINY_RATE * (0.5 if isinstance(model, FastText) else 0.506))


def measure_exactness(targets: Targets, mode: str, path: Path, worker_counts: list[int]) -> None:
    corpus = Corpus(path)
    model = rig(mode, corpus)
    if mode in DOC2VEC:
        rows, steps_a_visit = np.arange(len(corpus)), np.diff(corpus.encoded.offsets)
    else:
        rows, steps_a_visit = [model.wv.key_to_index[f"#{line}"] for line in range(len(corpus))], 2
    cases = [(count, train_ours) for count in worker_counts] + [(max(worker_counts), train_stock)]
    for workers, trainer in cases:
        steps = count_steps(model, functools.partial(trainer, model, path, corpus, workers))
        visits = steps[rows] / steps_a_visit
        missed, repeated = int((visits < 0.999).sum()), int((visits > 1.001).sum())
        for what, count in (("missed", missed), ("repeated", repeated)):
            case = f"{mode}, workers={workers}: {what}, of {len(corpus):,}"
            if trainer is train_ours:
                targets.at_most(case, count, 0, "lines")
            else:
                targets.figure(f"{case}, by stock corpus_file", count, "lines")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["speed", "exactness"], metavar="speed|exactness")
    parser.add_argument("--modes", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--workers", nargs="+", type=int, default=[1, 2, 4, 8])
    parser.add_argument("--rounds", type=int, default=9)
    parser.add_argument("--lines", type=int, help="use only this many lines of the corpus")
    arguments = parser.parse_args()
    if set(arguments.parts) - {"speed", "exactness"}:
        parser.error("the parts are speed and exactness")
    logging.disable(logging.WARNING)
    lines = dictionary_corpus().read_text().splitlines()[: arguments.lines]
    targets = Targets()
    with tempfile.TemporaryDirectory() as folder:
        timed, whole, marked = (Path(folder, name) for name in ("timed.txt", "whole.txt", "marked.txt"))
        timed.write_text("".join(f"{line}\n" for line in lines[: arguments.lines or 50_000]))
        whole.write_text("".join(f"{line}\n" for line in lines))
        marked.write_text("".join(f"#{number} {line} #{number}\n" for number, line in enumerate(lines)))
        del lines
        for mode in arguments.modes:
            if "speed" in arguments.parts and mode in DOC2VEC:
                measure_speed(targets, mode, timed, arguments.workers, arguments.rounds)
            if "exactness" in arguments.parts:
                measure_exactness(targets, mode, whole if mode in DOC2VEC else marked, arguments.workers)
    targets.finish()


if __name__ == "__main__":
    main()
