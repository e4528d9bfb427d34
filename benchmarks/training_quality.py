"""The quality of the numba engine's models beside gensim's, and on many workers beside one.

A figure is the mean over seeds. gensim trains in its iterable mode on one worker, and each side infers with
its own code. gensim's scores take about 20 CPU minutes in all, so they are kept and used again.
`quality_cases.py` has the cases, and `quality_corpora.py` their corpora and scores.
"""

import argparse
import contextlib
import functools
import hashlib
import json
import logging
import statistics
from typing import Any

import gensim
import numpy as np
from lockstep import lockstep
from measuring import DATA, Targets
from quality_cases import CASES, Case, random_case

from fullbore import core

BELOW_GENSIM, BELOW_ONE_WORKER = 0.01, 0.02
Scores = dict[str, float]


class Contest:
    def __init__(self, case: Case) -> None:
        self._case, self._data = case, case.corpus(**case.shape)
        self._new_model = functools.partial(getattr(gensim.models, case.model), **case.settings)

    @functools.cached_property
    def _corpus(self) -> core.Corpus:
        return core.Corpus(self._data.documents)

    def ours(self, seed: int, workers: int, in_lockstep: bool = False) -> Scores:
        model = self._new_model(seed=seed)
        with lockstep() if in_lockstep else contextlib.nullcontext():
            core.train(model, self._corpus, engine="numba", workers=workers)
        return self._data.score(model, functools.partial(core.infer, model))

    def gensim(self, seed: int) -> Scores:
        case = self._case._replace(corpus=self._case.corpus.__name__)
        key = hashlib.sha256(json.dumps([case, seed, gensim.__version__], sort_keys=True).encode())
        if not (path := DATA / f"quality-{key.hexdigest()[:16]}.json").exists():
            model = self._new_model(self._data.documents, seed=seed, workers=1)
            scores = self._data.score(model, lambda texts: np.array(list(map(model.infer_vector, texts))))
            DATA.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(scores))
        return json.loads(path.read_text())


def means(scores: list[Scores]) -> Scores:
    return {name: statistics.mean(each[name] for each in scores) for name in scores[0]}


def compare(targets: Targets, name: str, case: Case, options: Any) -> None:
    contest, seeds = Contest(case), range(1, options.seeds + 1)
    theirs = means([contest.gensim(seed) for seed in seeds])
    for measure, score in theirs.items():
        targets.figure(f"{name}: {measure}, gensim", score, "")
    if options.gensim_only:
        return
    alone = means([contest.ours(seed, 1) for seed in seeds])
    for measure, score in alone.items():
        targets.at_least(f"{name}: {measure}, 1 worker", score, round(theirs[measure] - BELOW_GENSIM, 3), "")
    for how, counts in (("threads", options.threads), ("in lockstep", options.lockstep)):
        for count in counts:
            many = means([contest.ours(seed, count, how != "threads") for seed in seeds])
            for measure, score in many.items():
                least = round(alone[measure] - BELOW_ONE_WORKER, 3)
                targets.at_least(f"{name}: {measure}, {count} {how}", score, least, "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--cases", nargs="*", choices=CASES, default=list(CASES))
    parser.add_argument("--random", type=int, default=0, metavar="N", help="add N cases drawn at random")
    parser.add_argument("--seeds", type=int, default=3, metavar="N")
    parser.add_argument("--threads", nargs="*", type=int, default=[16, 64, 128])
    parser.add_argument("--lockstep", nargs="*", type=int, default=[16, 64, 128], help="see lockstep.py")
    parser.add_argument("--gensim-only", action="store_true", help="only work out gensim's scores")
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
