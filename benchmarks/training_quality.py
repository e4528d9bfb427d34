"""The quality of the numba engine's models beside gensim's, and on many workers beside one.

A figure is a mean over seeds. One worker trains three seeds, which show how much a score varies, and every
other side trains one. Seeds are added to both sides of a comparison, up to `--most-seeds`, for as long as it
is missed or is met by less than its standard error.

gensim trains in its iterable mode on one worker, and each side infers with its own code. Scores are kept in
the data folder, and used again until gensim or the engine changes. `quality_cases.py` has the cases, and
`quality_corpora.py` their corpora and scores. After changing the latter, delete the kept `quality-*.json`.
"""

import argparse
import contextlib
import functools
import hashlib
import json
import logging
import math
import statistics
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gensim
import numpy as np
from lockstep import lockstep
from measuring import DATA, Targets
from quality_cases import CASES, Case, random_case
from quality_corpora import Data

from fullbore import core
from fullbore.core.training import native

BELOW_GENSIM, BELOW_ONE_WORKER = 0.01, 0.02
ENGINE = [file.read_text() for file in sorted(Path(native.__file__).parent.glob("*.py"))]
Scores = dict[str, float]


class Contest:
    def __init__(self, case: Case) -> None:
        self._case = case
        self._new_model = functools.partial(getattr(gensim.models, case.model), **case.settings)
        self.most_workers = math.inf  # that the engine will use, once it has used fewer than it was given

    @functools.cached_property
    def _data(self) -> Data:
        return self._case.corpus(**self._case.shape)

    @functools.cached_property
    def _corpus(self) -> core.Corpus:
        return core.Corpus(self._data.documents)

    def ours(self, seed: int, workers: int = 1, in_lockstep: bool = False) -> Scores:
        def measure() -> tuple[Scores, int]:
            model = self._new_model(seed=seed)
            with lockstep() if in_lockstep else contextlib.nullcontext():
                used = core.train(model, self._corpus, engine="numba", workers=workers).workers
            return self._data.score(model, functools.partial(core.infer, model, workers=1)), used

        scores, used = self._kept(measure, seed, ENGINE, workers, in_lockstep)
        self.most_workers = used if used < workers else self.most_workers
        return scores

    def gensim(self, seed: int) -> Scores:
        def measure() -> Scores:
            model = self._new_model(self._data.documents, seed=seed, workers=1)
            return self._data.score(model, lambda texts: np.array(list(map(model.infer_vector, texts))))

        return self._kept(measure, seed, gensim.__version__)

    def _kept(self, measure: Callable[[], Any], *key: Any) -> Any:
        case = self._case._replace(corpus=self._case.corpus.__name__)[:4]
        digest = hashlib.sha256(json.dumps([case, *key], sort_keys=True).encode()).hexdigest()
        if not (path := DATA / f"quality-{digest[:16]}.json").exists():
            DATA.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(measure()))
        return json.loads(path.read_text())


class Side:
    """The scores of one way to train, for the seeds from 1 up."""

    def __init__(self, train: Callable[[int], Scores], seeds: int = 1) -> None:
        self._train, self.scores = train, list[Scores]()
        self.extend(seeds)

    def extend(self, seeds: int) -> None:
        self.scores += map(self._train, range(len(self.scores) + 1, seeds + 1))

    def values(self, measure: str) -> list[float]:
        return [scores[measure] for scores in self.scores]

    def mean(self, measure: str) -> float:
        return statistics.mean(self.values(measure))


def add_seeds(alone: Side, other: Side, room: Callable[[str], float], most_seeds: int) -> None:
    """`room` is by how much a measure meets its target."""

    def is_clear(measure: str) -> bool:
        share = math.sqrt(1 / len(alone.scores) + 1 / len(other.scores))
        return room(measure) >= share * statistics.stdev(alone.values(measure))

    while len(other.scores) < most_seeds and not all(map(is_clear, alone.scores[0])):
        other.extend(len(other.scores) + 1)
        alone.extend(len(other.scores))


def compare(targets: Targets, name: str, case: Case, options: Any) -> None:
    contest = Contest(case)
    alone, theirs = Side(contest.ours, 3), None if case.is_long else Side(contest.gensim)

    def report(label: str, side: Side, base: Side, allowed: float) -> None:
        other = base if side is alone else side
        add_seeds(alone, other, lambda m: side.mean(m) - base.mean(m) + allowed, options.most_seeds)
        for measure in side.scores[0]:
            if base is theirs:
                targets.figure(f"{name}: {measure}, gensim", base.mean(measure), f"n={len(base.scores)}")
            least = round(base.mean(measure) - allowed, 3)
            targets.at_least(
                f"{name}: {measure}, {label}", side.mean(measure), least, f"n={len(side.scores)}"
            )

    if theirs:
        report("1 worker", alone, theirs, BELOW_GENSIM)
    for how, counts in (("threads", options.threads), ("in lockstep", options.lockstep)):
        for number, count in enumerate(sorted(counts, reverse=True)):
            if number and count >= contest.most_workers:  # the same training as the last
                continue
            many = Side(functools.partial(contest.ours, workers=count, in_lockstep=how != "threads"))
            is_capped = contest.most_workers < count
            label = f"{count} {how}" + f" ({contest.most_workers} used)" * is_capped
            report(label, many, alone, BELOW_ONE_WORKER)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cases", nargs="*", choices=CASES, default=list(CASES))
    parser.add_argument("--random", type=int, default=0, metavar="N", help="add N cases drawn at random")
    parser.add_argument("--most-seeds", type=int, default=6, metavar="N")
    parser.add_argument("--threads", nargs="*", type=int, default=[2, 16, 64, 128])
    parser.add_argument("--lockstep", nargs="*", type=int, default=[4, 16, 64, 128], help="see lockstep.py")
    options = parser.parse_args()
    logging.disable(logging.WARNING)
    targets = Targets()
    for name in options.cases:
        compare(targets, name, CASES[name], options)
    for number in range(options.random):
        case = random_case(number)
        print(f"random {number}: {case.model} {case.settings} on {case.corpus.__name__} {case.shape}")
        compare(targets, f"random {number}", case, options)
    targets.finish()


if __name__ == "__main__":
    main()
