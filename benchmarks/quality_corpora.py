"""Corpora on which a model's quality can be scored, each with its score. All scores are at most 1.

The real text is the dictionary corpus, and WordNet's glosses (Princeton University, Debian's wordnet-base),
each of which its lexicographers filed under one of 45 subjects. The walks are generated.
"""

import functools
import random
import re
import sys
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from gensim.models.doc2vec import TaggedDocument
from gensim.test.utils import datapath
from measuring import dictionary_corpus

from fullbore.core.training.evaluation import analogy_accuracy

FOLDS = 5
Infer = Callable[[list[list[str]]], np.ndarray]


class Data(NamedTuple):
    documents: list[Any]
    score: Callable[[Any, Infer], dict[str, float]]  # of a trained model, given its side's way to infer


def groups(words: int, count: int = 4, walks: int = 5000, length: int = 80, own: float = 0.15) -> Data:
    """Random tokens, of which a share come from the walk's own group. Are a token's neighbours in its own?"""
    draw = np.random.default_rng(0)
    tokens = draw.integers(words, size=(walks, length))
    members = draw.integers(words // count, size=tokens.shape) * count + draw.integers(count, size=(walks, 1))
    tokens = np.where(draw.random(tokens.shape) < own, members, tokens)

    def score(model: Any, _: Infer) -> dict[str, float]:
        labels = np.array(model.wv.index_to_key, int) % count
        found = nearest(model.wv.get_normed_vectors(), min(10, words // count - 1))
        return {"Neighbours": float(np.mean(labels[found] == labels[:, None]))}

    return Data([list(map(sys.intern, walk)) for walk in tokens.astype(str).tolist()], score)


def linked_graph(nodes: int) -> tuple[np.ndarray, Callable[[np.ndarray], float]]:
    """The links of a graph with hubs and communities, and the AUC of held-out ones, given unit vectors."""
    draw = np.random.default_rng(0)
    places, weights = draw.normal(size=(nodes, 4)), draw.pareto(2.0, nodes) + 1
    odds = np.triu(
        np.exp(-6 * np.linalg.norm(places[:, None] - places, axis=2)) * np.outer(weights, weights), 1
    )
    links = draw.permutation(np.argwhere(draw.random(odds.shape) < odds * 7 * nodes / odds.sum()))
    held, known = np.split(links, [len(links) // 5])
    linked = list(dict.fromkeys(known.T.ravel().tolist()))
    held, others = held[np.isin(held, linked).all(axis=1)], draw.choice(linked, (20_000, 2))

    def link_auc(vectors: np.ndarray) -> float:
        true, false = (vectors[pairs].prod(axis=1).sum(axis=1) for pairs in (held, others))
        return float(np.sort(false).searchsorted(true).mean() / len(false))

    return known, link_auc


def graph_walks(nodes: int, walks: int, length: int) -> Data:
    """node2vec's walks (p = 1, q = 0.5) on `linked_graph`."""
    (known, link_auc), near = linked_graph(nodes), defaultdict(list)
    for a, b in [*known.tolist(), *known[:, ::-1].tolist()]:
        near[a].append(b)
    step, documents = random.Random(0), []
    for _ in range(walks):
        for walk in ([node] for node in step.sample(sorted(near), len(near))):
            while len(walk) < length:
                node, before = step.choice(near[walk[-1]]), walk[max(0, len(walk) - 2)]
                if step.random() < (0.5 if node == before or node in near[before] else 1):
                    walk.append(node)
            documents.append([sys.intern(str(node)) for node in walk])

    def score(model: Any, _: Infer) -> dict[str, float]:
        vectors = np.zeros((nodes, model.vector_size))
        vectors[np.array(model.wv.index_to_key, int)] = model.wv.get_normed_vectors()
        return {"Link AUC": link_auc(vectors)}

    return Data(documents, score)


def halves(entries: int) -> Data:
    """The longest entries of the dictionary, each dealt into two documents. Does each find the other?"""
    longest = sorted(dictionary_corpus().read_text().splitlines(), key=len)[-entries:]
    texts = [
        line.split()[:600][half::2] for line in random.Random(0).sample(longest, entries) for half in (0, 1)
    ]

    def score(model: Any, _: Infer) -> dict[str, float]:
        found = nearest(model.dv.get_normed_vectors(), 1)[:, 0]
        return {"Other half": float(np.mean(found == np.arange(len(texts)) ^ 1))}

    return Data([TaggedDocument(words, [row]) for row, words in enumerate(texts)], score)


def stories(count: int, ids: bool = True) -> Data:
    """Six glosses on one to three subjects, tagged with those and an id. Is a story's nearest topic its own?

    Without ids, the stories' vectors are inferred.
    """
    step, by_subject = random.Random(0), defaultdict(list)
    for words, subject in _glosses():
        by_subject[f"topic {subject}"].append(words)
    names = sorted(by_subject)
    sizes = [len(by_subject[name]) ** 1.5 for name in names]
    topics = [sorted(set(step.choices(names, sizes, k=step.randint(1, 3)))) for _ in range(count)]
    texts = [[word for _ in range(6) for word in step.choice(by_subject[step.choice(own)])] for own in topics]

    def score(model: Any, infer: Infer) -> dict[str, float]:
        used = [name for name in names if name in model.dv]
        vectors = model.dv.vectors[:count] if ids else infer(texts[:2000])
        best = (vectors @ np.array([model.dv.get_vector(name, norm=True) for name in used]).T).argmax(axis=1)
        return {"Own topic": float(np.mean([used[at] in own for at, own in zip(best, topics, strict=False)]))}

    return Data([TaggedDocument(texts[row], [row] * ids + topics[row]) for row in range(count)], score)


def glosses(count: int, words: int | None = None, joined: int = 1, by_subject: bool = False) -> Data:
    """Glosses, cut to some `words` or `joined` with others on their subject, and shuffled or `by_subject`.

    Self-retrieval is the share whose inferred vector has the trained one as its nearest. Classification is
    the accuracy of a linear discriminant on the trained vectors.
    """
    chosen = sorted(random.Random(0).sample(_glosses(), count), key=lambda gloss: gloss[1])
    runs = [chosen[first : first + joined] for first in range(0, count, joined)]
    if not by_subject:
        random.Random(0).shuffle(runs)
    texts = [[word for text, _ in run for word in text[:words]] for run in runs]
    asked = np.random.default_rng(0).permutation(len(texts))[:4000]

    def score(model: Any, infer: Infer) -> dict[str, float]:
        trained = model.dv.get_normed_vectors()
        found = [
            (part @ trained.T).argmax(axis=1) for part in np.array_split(infer([texts[i] for i in asked]), 8)
        ]
        scores = {"Classification": discriminant_accuracy(trained, np.array([run[0][1] for run in runs]))}
        # Documents of a few words find themselves in no model, gensim's included.
        return (
            scores if words else {"Self-retrieval": float(np.mean(np.concatenate(found) == asked)), **scores}
        )

    return Data([TaggedDocument(text, [row]) for row, text in enumerate(texts)], score)


def sorted_glosses() -> Data:
    """All the glosses, one subject after another, for word models."""
    texts = [words for words, _ in sorted(_glosses(), key=lambda gloss: gloss[1])]
    return Data(texts, lambda model, _: {"Subjects": _subject_accuracy(model.wv)})


def dictionary(lines: int | None) -> Data:
    """Scored on the sets that gensim ships, and on classifying words that have one subject.

    Word pairs are the mean of WordSim-353 and SimLex-999, each of which is too small to show 0.01 alone.
    """

    def score(model: Any, _: Infer) -> dict[str, float]:
        files = map(datapath, ("wordsim353.tsv", "simlex999.txt"))
        scores = {"Word pairs": float(np.mean([model.wv.evaluate_word_pairs(file)[1][0] for file in files]))}
        questions = map(str.split, Path(datapath("questions-words.txt")).read_text().splitlines())
        analogies = analogy_accuracy(model.wv, [words for words in questions if words[0] != ":"][::3]).value
        return scores | {"Analogies": analogies or 0.0, "Subjects": _subject_accuracy(model.wv)}

    texts = dictionary_corpus().read_text().splitlines()[:lines]
    return Data([list(map(sys.intern, text.split())) for text in texts], score)


def nearest(vectors: np.ndarray, count: int) -> np.ndarray:
    """For each unit vector, the rows of the nearest others."""
    cosines = vectors @ vectors.T
    np.fill_diagonal(cosines, -np.inf)
    return np.argpartition(-cosines, count - 1, axis=1)[:, :count]


def discriminant_accuracy(vectors: np.ndarray, labels: np.ndarray) -> float:
    vectors, labels, right = vectors.astype(np.float64), np.unique(labels, return_inverse=True)[1], 0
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


def _subject_accuracy(vectors: Any) -> float:
    subjects = {word: subject for word, subject in _single_subjects().items() if word in vectors.key_to_index}
    rows = [vectors.key_to_index[word] for word in subjects]
    return discriminant_accuracy(vectors.get_normed_vectors()[rows], np.array(list(subjects.values())))


@functools.cache
def _single_subjects() -> dict[str, int]:
    subjects = defaultdict(set)
    for fields, _ in _synsets():
        for word in fields[4 : 4 + 2 * int(fields[3], 16) : 2]:
            subjects[word.lower()].add(int(fields[1]))
    return {word: min(own) for word, own in subjects.items() if len(own) == 1}


@functools.cache
def _glosses() -> list[tuple[list[str], int]]:
    """Distinct glosses of at least eight words, with their examples, and the subject of each."""
    subjects = {tuple(re.findall("[a-z]+", gloss.lower())): int(fields[1]) for fields, gloss in _synsets()}
    return [(list(map(sys.intern, words)), subjects[words]) for words in sorted(subjects) if len(words) >= 8]


def _synsets() -> Iterator[tuple[list[str], str]]:
    for part in ("noun", "verb", "adj", "adv"):
        if not (source := Path(f"/usr/share/wordnet/data.{part}")).exists():
            sys.exit("The labelled text needs a Debian package: sudo apt-get install wordnet-base")
        for line in source.read_text().splitlines():
            fields, _, gloss = line.partition(" | ")
            if gloss:
                yield fields.split(), gloss
