"""Searching 200,000 vectors of 300 numbers for the ten nearest, beside numpy and faiss's flat index.

Usage: python benchmarks/search.py [trained] [random] [--rounds N]. It needs faiss-cpu.

The peers hold rows of length 1 in memory, and Fullbore maps its file. All use every core, and Fullbore's
native loops are ready. Single searches are
timed in runs of 40 after a pause, as BLAS and OpenMP threads spin for a while after their work. Figures are
medians over interleaved rounds. The answers to all 1,000 queries are compared with gensim's formula.
"""

import time
from collections.abc import Callable
from pathlib import Path

import faiss
import numpy as np
from measuring import Targets, interleaved, median_ratio, run_parts, seconds
from vector_models import model_file

from fullbore.core import open_vectors

QUERIES, SINGLES, TOP = 1000, 40, 10
_TIE = 1e-6  # float32 cannot order cosines that are closer


def nearest_by_numpy(units: np.ndarray, queries: np.ndarray) -> np.ndarray:
    scores = queries @ units.T if len(queries) > 1 else (units @ queries[0])[None]
    best = np.argpartition(scores, -TOP)[:, -TOP:]
    return np.take_along_axis(best, np.argsort(-np.take_along_axis(scores, best, 1)), 1)


def timed(actions: dict[str, Callable[[], object]], rounds: int) -> dict[str, list[float]]:
    def after_a_pause(action: Callable[[], object]) -> float:
        time.sleep(0.2)
        return seconds(action)

    return interleaved({name: lambda f=action: after_a_pause(f) for name, action in actions.items()}, rounds)


def measure(kind: str, targets: Targets, rounds: int) -> None:
    ours = open_vectors(model_file(kind))
    units, index = ours.get_normed_vectors(), faiss.IndexFlatIP(ours.vector_size)
    index.add(units)
    queries = units[np.random.default_rng(0).choice(len(units), QUERIES, replace=False)]
    blocks = np.split(queries, 10)

    highest = (np.partition(block @ ours.vectors.T / ours.norms, -TOP)[:, -TOP:] for block in blocks)
    expected = np.vstack([np.sort(block)[:, ::-1] for block in highest])
    answers = {"single": list(map(ours.most_similar, queries)), "batch": ours.most_similar_batch(queries)}
    for how, found in answers.items():
        rows = np.array([[ours.get_index(key) for key, _ in answer] for answer in found])
        differing = (np.abs(np.einsum("qd,qkd->qk", queries, units[rows]) - expected) > _TIE).any(axis=1)
        targets.at_most(f"{kind}, {how}: queries with another top ten", differing.sum(), 0, "")

    some = queries[:SINGLES]
    single = {
        "Fullbore": lambda: list(map(ours.most_similar, some)),
        "numpy": lambda: [nearest_by_numpy(units, query[None]) for query in some],
        "faiss": lambda: [index.search(query[None], TOP) for query in some],
    }
    batch = {
        "Fullbore": lambda: ours.most_similar_batch(queries),
        "numpy": lambda: [nearest_by_numpy(units, block) for block in blocks],
        "faiss": lambda: index.search(queries, TOP),
    }
    for how, actions, count in (("single", single, SINGLES), ("batch", batch, QUERIES)):
        times = timed(actions, rounds)
        for name, each_s in times.items():
            targets.figure(f"{kind}, {how}: {name}, a query", 1000 * float(np.median(each_s)) / count, "ms")
        targets.at_least("  over numpy", median_ratio(times["numpy"], times["Fullbore"]), 2.5)
        over_faiss = median_ratio(times["faiss"], times["Fullbore"])
        targets.at_least("  over faiss", over_faiss, 5 if how == "batch" else 1)


def trained(targets: Targets, _: Path, rounds: int) -> None:
    measure("trained", targets, rounds)


def random(targets: Targets, _: Path, rounds: int) -> None:
    measure("random", targets, rounds)


if __name__ == "__main__":
    run_parts(__doc__, trained, random)
