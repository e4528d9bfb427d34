"""The quality of the numba engine's models beside those of gensim's iterable mode, as the mean over seeds.

Word models train on the dictionary corpus, or on its first lines, and are scored on the three sets that
gensim ships. Analogies use the 30,000 commonest words. Parameters are gensim's defaults but for `CASES`.

Doc2Vec trains on 30,000 of WordNet's glosses (Princeton University, Debian's wordnet-base), each of which its
lexicographers filed under one of 45 subjects. Self-retrieval is the share of 10,000 glosses whose inferred
vector has the trained one as its nearest. Each side infers with its own code, but for --stock-inference.
Classification is the accuracy of a linear discriminant on all the trained vectors, in five folds.

gensim trains on two workers. Its scores take about 50 CPU minutes in all, so they are kept and used again.
"""

import argparse
import contextlib
import functools
import hashlib
import itertools
import json
import logging
import random
import re
import statistics
import sys
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import gensim
import numpy as np
from gensim.models.doc2vec import TaggedDocument
from gensim.test.utils import datapath
from lockstep import lockstep
from measuring import DATA, Targets, dictionary_corpus

from fullbore import core
from fullbore.core.training.evaluation import analogy_accuracy

GLOSSES, QUERIES, FOLDS = 30_000, 10_000, 5
TOLERANCE = 0.01


@dataclass(frozen=True)
class Case:
    model: str
    settings: dict[str, Any]
    lines: int | None = None  # of the dictionary corpus


_SHORT_TEXTS = {"epochs": 20, "min_count": 2}
_SUBWORDS = {"epochs": 1, "alpha": 0.05, "bucket": 500_000}
CASES = {
    "skipgram": Case("Word2Vec", {"sg": 1, "epochs": 2}),
    "cbow": Case("Word2Vec", {"epochs": 3}),
    "dbow": Case("Doc2Vec", {"dm": 0, **_SHORT_TEXTS}),
    "dm": Case("Doc2Vec", {"dm": 1, **_SHORT_TEXTS}),
    "fasttext-skipgram": Case("FastText", {"sg": 1, **_SUBWORDS}, 140_000),
    "hs-cbow": Case("Word2Vec", {"hs": 1, "negative": 0, "epochs": 1}),
    "concat": Case("Doc2Vec", {"dm": 1, "dm_concat": 1, "window": 2, **_SHORT_TEXTS}),
    "fasttext-cbow": Case("FastText", _SUBWORDS, 140_000),
    "hs-skipgram": Case("Word2Vec", {"sg": 1, "hs": 1, "negative": 0, "epochs": 1}, 100_000),
}


def text_file(name: str, lines: Any) -> Path:
    if not (path := DATA / name).exists():
        DATA.mkdir(parents=True, exist_ok=True)
        draft = path.with_suffix(".draft")
        draft.write_text("".join(f"{line}\n" for line in lines()))
        draft.replace(path)
    return path


@functools.cache
def glosses() -> tuple[list[list[str]], np.ndarray]:
    """Distinct glosses of at least eight words, with their examples, and the subject of each."""
    subjects = {}
    for part in ("noun", "verb", "adj", "adv"):
        if not (source := Path(f"/usr/share/wordnet/data.{part}")).exists():
            sys.exit("The labelled text needs a Debian package: sudo apt-get install wordnet-base")
        for line in source.read_text().splitlines():
            if len(words := re.findall("[a-z]+", line.partition(" | ")[2].lower())) >= 8:
                subjects[" ".join(words)] = int(line.split()[1])
    chosen = random.Random(0).sample(sorted(subjects), GLOSSES)
    return [text.split() for text in chosen], np.array([subjects[text] for text in chosen])


def corpus_file(case: Case) -> Path:
    if case.model == "Doc2Vec":
        return text_file(f"glosses-{GLOSSES}.txt", lambda: map(" ".join, glosses()[0]))
    whole = dictionary_corpus()
    if not case.lines:
        return whole
    return text_file(f"dictionary-{case.lines}.txt", lambda: whole.read_text().splitlines()[: case.lines])


def word_scores(vectors: Any) -> dict[str, float]:
    pairs = {"WordSim-353": "wordsim353.tsv", "SimLex-999": "simlex999.txt"}
    scores = {name: float(vectors.evaluate_word_pairs(datapath(file))[1][0]) for name, file in pairs.items()}
    lines = Path(datapath("questions-words.txt")).read_text().splitlines()
    questions = [line.split() for line in lines if not line.startswith(":")]
    return scores | {"Analogies": analogy_accuracy(vectors, questions).value or 0.0}


def document_scores(model: Any, stock_inference: bool) -> dict[str, float]:
    texts, subjects = glosses()
    if stock_inference:
        inferred = np.array([model.infer_vector(words) for words in texts[:QUERIES]])
    else:
        inferred = core.infer(model, texts[:QUERIES])
    trained = model.dv.get_normed_vectors()
    nearest = np.concatenate([(part @ trained.T).argmax(axis=1) for part in np.array_split(inferred, 20)])
    return {
        "Self-retrieval": float(np.mean(nearest == np.arange(QUERIES))),
        "Classification": discriminant_accuracy(trained.astype(np.float64), subjects),
    }


def discriminant_accuracy(vectors: np.ndarray, labels: np.ndarray) -> float:
    labels, right = np.unique(labels, return_inverse=True)[1], 0
    for fold in range(FOLDS):
        held = np.arange(len(labels)) % FOLDS == fold
        known, members = vectors[~held], np.eye(labels.max() + 1)[labels[~held]]
        sizes = members.sum(axis=0).clip(1)
        means = members.T @ known / sizes[:, None]
        spread = np.cov((known - members @ means).T)
        spread += 1e-3 * spread.diagonal().mean() * np.eye(len(spread))
        weights = np.linalg.solve(spread, means.T)
        fit = vectors[held] @ weights - (means * weights.T).sum(axis=1) / 2 + np.log(sizes)
        right += int((fit.argmax(axis=1) == labels[held]).sum())
    return right / len(labels)


def our_scores(case: Case, size: int, seed: int, workers: int, options: Any) -> dict[str, float]:
    model = getattr(gensim.models, case.model)(vector_size=size, seed=seed, **case.settings)
    with lockstep() if options.lockstep else contextlib.nullcontext():
        core.train(model, corpus_file(case), engine="numba", workers=workers)
    return (
        document_scores(model, options.stock_inference) if case.model == "Doc2Vec" else word_scores(model.wv)
    )


def gensim_scores(case: Case, size: int, seed: int, measure: bool = True) -> dict[str, float] | None:
    key = json.dumps([asdict(case), size, seed, gensim.__version__, GLOSSES, QUERIES], sort_keys=True)
    name = f"quality-{hashlib.sha256(key.encode()).hexdigest()[:16]}.json"

    def scored() -> list[str]:
        make = functools.partial(
            getattr(gensim.models, case.model), vector_size=size, seed=seed, workers=2, **case.settings
        )
        if case.model == "Doc2Vec":
            model = make([TaggedDocument(words, [row]) for row, words in enumerate(glosses()[0])])
            return [json.dumps(document_scores(model, stock_inference=True))]
        with corpus_file(case).open() as file:
            sentences = [[sys.intern(word) for word in line.split()] for line in file]
        return [json.dumps(word_scores(make(sentences).wv))]

    return json.loads(text_file(name, scored).read_text()) if measure or (DATA / name).exists() else None


def means(scores: list[Any]) -> dict[str, float]:
    known = [each for each in scores if each]
    return {name: statistics.mean(each[name] for each in known) for name in known[0]} if known else {}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--models", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--sizes", nargs="+", type=int, default=[100, 300])
    parser.add_argument("--seeds", nargs="+", type=int, default=[1, 2, 3])
    parser.add_argument("--workers", nargs="*", type=int, help="default: 2, and 16 and 64 at the first size")
    parser.add_argument("--stock-inference", action="store_true", help="use infer_vector on both sides")
    parser.add_argument("--lockstep", action="store_true", help="as stale as on real cores: see lockstep.py")
    parser.add_argument("--kept-only", action="store_true", help="use gensim's kept scores, and add none")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    targets, how = Targets(), "in lockstep" if arguments.lockstep else "threads"
    for size, name in itertools.product(arguments.sizes, arguments.models):
        case = CASES[name]
        theirs = means([gensim_scores(case, size, seed, not arguments.kept_only) for seed in arguments.seeds])
        for measure, score in theirs.items():
            targets.figure(f"{name}, {size}: {measure}, gensim", score, "")
        usual = [2, 16, 64] if size == arguments.sizes[0] else [2]
        for workers in usual if arguments.workers is None else arguments.workers:
            ours = [our_scores(case, size, s, workers, arguments) for s in arguments.seeds]
            for measure, score in means(ours).items():
                what = f"{name}, {size}: {measure}, numba on {workers} {how}"
                if theirs:
                    targets.at_least(what, score, round(theirs[measure] - TOLERANCE, 4), "")
                else:
                    targets.figure(what, score, "")
    targets.finish()


if __name__ == "__main__":
    main()
