"""Scoring word vectors, with the results of gensim's `evaluate_word_pairs` and `evaluate_word_analogies`.

As there, case is ignored, a word's commonest spelling stands for it, and unknown words' items are left out.
"""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..progress import reporting
from .evaluation_sets import EvaluationSets, Pair, Question

# How many of the commonest words take part: gensim's default for pairs, and word2vec's for analogies.
_PAIR_WORDS = 300_000
_ANALOGY_WORDS = 30_000
_QUESTIONS_AT_ONCE = 256


class Score(NamedTuple):
    """`value` is None if the model knows too few of the set's words."""

    value: float | None
    used: int
    total: int


def report_quality(vectors: Any, sets: EvaluationSets, known: dict[str, float]) -> None:
    """Score gensim's keyed vectors, and put the scores into the run's details, beside the `known` ones."""
    scores = {name: pair_correlation(vectors, pairs) for name, pairs in sets.pairs.items()}
    scores |= {name: analogy_accuracy(vectors, questions) for name, questions in sets.analogies.items()}
    shares = (f"{score.used:,} of {score.total:,} in {name}" for name, score in scores.items())
    reporting.note(f"Only items whose words the model knows are scored: {', '.join(shares)}.")
    if unscored := [name for name, score in scores.items() if score.value is None]:
        reporting.note(f"The model knows too few words for a score on {', '.join(unscored)}.", warning=True)
    if quality := {name: round(s.value, 4) for name, s in scores.items() if s.value is not None}:
        reporting.details(quality=known | quality)


def pair_correlation(vectors: Any, pairs: Sequence[Pair]) -> Score:
    """Spearman's correlation between the pairs' ratings and their cosines."""
    rows = _rows_by_word(vectors, _PAIR_WORDS)
    known = [(a.upper(), b.upper(), r) for a, b, r in pairs if a.upper() in rows and b.upper() in rows]
    first = _unit(vectors.vectors[[rows[a][0] for a, _, _ in known]])
    second = _unit(vectors.vectors[[rows[b][0] for _, b, _ in known]])
    ranks = [_ranks((first * second).sum(axis=1)), _ranks(np.array([rating for *_, rating in known]))]
    is_defined = len(known) > 1 and all(map(np.ptp, ranks))
    return Score(float(np.corrcoef(ranks)[0, 1]) if is_defined else None, len(known), len(pairs))


def analogy_accuracy(vectors: Any, questions: Sequence[Question]) -> Score:
    """The share of questions whose fourth word is the nearest to b - a + c, the other three apart."""
    rows = _rows_by_word(vectors, _ANALOGY_WORDS)
    spellings = ([rows.get(word.upper(), []) for word in question] for question in questions)
    known = [question for question in spellings if all(question)]
    candidates, right = _unit(vectors.vectors[:_ANALOGY_WORDS]), 0
    for start in range(0, len(known), _QUESTIONS_AT_ONCE):
        block = known[start : start + _QUESTIONS_AT_ONCE]
        # Neighbouring questions share most of their words, so each word's cosines are worked out once.
        words, places = np.unique([[a[0], b[0], c[0]] for a, b, c, _ in block], return_inverse=True)
        cosines = candidates[words] @ candidates.T
        for (a, b, c), question in zip(places.reshape(-1, 3), block, strict=True):
            nearness = cosines[b] - cosines[a] + cosines[c]
            nearness[question[0] + question[1] + question[2]] = -np.inf
            best = int(nearness.argmax())
            right += best in question[3] and bool(np.isfinite(nearness[best]))
    return Score(right / len(known) if known else None, len(known), len(questions))


def _rows_by_word(vectors: Any, limit: int) -> dict[str, list[int]]:
    rows = defaultdict(list)
    for row, key in enumerate(vectors.index_to_key[:limit]):
        rows[str(key).upper()].append(row)
    return dict(rows)


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(np.finfo(np.float32).tiny)


def _ranks(values: np.ndarray) -> np.ndarray:
    """Equal values share the mean of their ranks."""
    _, places, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(counts) - (counts - 1) / 2)[places]
