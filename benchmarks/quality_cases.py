"""What the quality benchmark trains. Parameters that are not named are gensim's defaults."""

import random
from collections.abc import Callable
from typing import Any, NamedTuple

import quality_corpora as corpora


class Case(NamedTuple):
    model: str
    settings: dict[str, Any]
    corpus: Callable[..., corpora.Data]
    shape: dict[str, Any]  # the arguments of `corpus`
    is_long: bool = False  # enough for all the workers to be used, and too long to wait for gensim


_TREE = {"hs": 1, "negative": 0}
_WALKS = {"sg": 1, "window": 10, "sample": 0, "vector_size": 32}
_NODE2VEC = {"sg": 1, "window": 10, "min_count": 0, "vector_size": 64, "epochs": 1}
_TOP2VEC = {"dm": 0, "dbow_words": 1, **_TREE, "window": 15, "sample": 1e-5, "vector_size": 300}
_SHORT = {"epochs": 20, "min_count": 2}
_SUBWORDS = {"epochs": 1, "alpha": 0.05, "bucket": 100_000}
_GLOSSES, _STORIES, _DICTIONARY = {"count": 10_000}, {"count": 2000}, {"lines": 70_000}
CASES = {
    "64-tokens": Case("Word2Vec", _WALKS, corpora.groups, {"words": 64}),
    "topics-dbow": Case("Doc2Vec", {"dm": 0, "epochs": 20}, corpora.stories, _STORIES),
    "topics-dbow-short": Case("Doc2Vec", {"dm": 0}, corpora.stories, {"count": 5000}),
    "top2vec-short": Case("Doc2Vec", {**_TOP2VEC, "epochs": 5}, corpora.halves, {"entries": 2500}),
    "node2vec": Case("Word2Vec", _NODE2VEC, corpora.graph_walks, {"nodes": 2000, "walks": 10, "length": 40}),
    "500-tokens-64-negatives": Case(
        "Word2Vec", {**_WALKS, "sg": 0, "negative": 64}, corpora.groups, {"words": 500}
    ),
    "64-tokens-20-negatives": Case(
        "Word2Vec", {**_WALKS, "negative": 20, "epochs": 2}, corpora.groups, {"words": 64}
    ),
    "50-tokens-tree": Case("Word2Vec", {**_WALKS, **_TREE, "window": 15}, corpora.groups, {"words": 50}),
    "node2vec-tree": Case(
        "Word2Vec", _NODE2VEC | _TREE, corpora.graph_walks, {"nodes": 2000, "walks": 10, "length": 40}
    ),
    "topics-dm": Case("Doc2Vec", {"epochs": 20}, corpora.stories, _STORIES),
    "shared-tags": Case("Doc2Vec", {"dm": 0, "epochs": 20}, corpora.stories, {**_STORIES, "ids": False}),
    "dbow-words": Case("Doc2Vec", {"dm": 0, "dbow_words": 1, "epochs": 5}, corpora.halves, {"entries": 1000}),
    "dbow": Case("Doc2Vec", {"dm": 0, **_SHORT}, corpora.glosses, _GLOSSES),
    "dm": Case("Doc2Vec", _SHORT, corpora.glosses, _GLOSSES),
    "concat": Case("Doc2Vec", {"dm_concat": 1, "window": 2, **_SHORT}, corpora.glosses, _GLOSSES),
    "4-word-documents": Case("Doc2Vec", {"dm": 0, **_SHORT}, corpora.glosses, {**_GLOSSES, "words": 4}),
    "long-documents": Case("Doc2Vec", {"epochs": 5}, corpora.glosses, {"count": 75_000, "joined": 75}),
    "sorted-dbow": Case("Doc2Vec", {"dm": 0, **_SHORT}, corpora.glosses, {**_GLOSSES, "by_subject": True}),
    "sorted-cbow": Case("Word2Vec", {}, corpora.sorted_glosses, {}),
    "cbow": Case("Word2Vec", {"epochs": 3}, corpora.dictionary, _DICTIONARY),
    "skipgram": Case("Word2Vec", {"sg": 1, "epochs": 1}, corpora.dictionary, _DICTIONARY),
    "hs-cbow": Case("Word2Vec", {**_TREE, "epochs": 1}, corpora.dictionary, _DICTIONARY),
    "hs-skipgram": Case("Word2Vec", {"sg": 1, **_TREE, "epochs": 1}, corpora.dictionary, {"lines": 40_000}),
    "fasttext-cbow": Case("FastText", _SUBWORDS, corpora.dictionary, {"lines": 40_000}),
    "fasttext-skipgram": Case("FastText", {"sg": 1, **_SUBWORDS}, corpora.dictionary, {"lines": 40_000}),
    "top2vec": Case("Doc2Vec", {**_TOP2VEC, "epochs": 40}, corpora.halves, {"entries": 1000}),
    "long-topics": Case(
        "Doc2Vec", {"dm": 0, "epochs": 30, "vector_size": 32}, corpora.stories, {"count": 40_000}, True
    ),
    "long-tree": Case(
        "Word2Vec", {**_TREE, "epochs": 22, "vector_size": 32}, corpora.dictionary, {"lines": None}, True
    ),
}


def random_case(number: int) -> Case:
    """Settings and a corpus drawn at random, small enough for gensim to train in a few seconds."""
    pick = random.Random(number).choice
    hs, negative = pick([(0, 2), (0, 5), (0, 5), (0, 15), (1, 0), (1, 5)])
    settings = {
        "hs": hs,
        "negative": negative,
        "window": pick([2, 5, 10, 15]),
        "vector_size": pick([16, 32, 50, 100]),
        "sample": pick([0, 1e-3, 1e-2]),
        "alpha": pick([0.025, 0.025, 0.05]),
        "epochs": pick([2, 3]),
        "min_count": 2,
    }
    if pick([0, 1]):
        settings |= {"sg": pick([0, 1]), "ns_exponent": pick([0.75, 0.75, 0.0]) if negative else 0.75}
        length = pick([5, 20, 80, 1000])
        shape = {"words": pick([50, 200, 1000]), "walks": 120_000 // length, "length": length, "own": 0.4}
        walks = {"nodes": pick([300, 1000]), "walks": 5, "length": pick([10, 30])}
        return Case("Word2Vec", settings, *pick([(corpora.groups, shape), (corpora.graph_walks, walks)]))
    settings |= pick([{"dm": 1}, {"dm": 0}, {"dm": 0, "dbow_words": 1}])
    settings["epochs"] *= 3
    shapes = [(corpora.stories, {"count": 600}), (corpora.halves, {"entries": 150})]
    return Case("Doc2Vec", settings, *pick(shapes))
