"""Unchanged gensim programs, with and without `--patch-gensim`.

    python benchmarks/patch.py [PART...] [--rounds N]

node2vec and PecanPy need numpy 1, and so an environment of their own:

    python -m venv graphs && graphs/bin/pip install ".[graphs]"
    export FULLBORE_GRAPHS_PYTHON=graphs/bin/python

Each program in `gensim_programs` runs as a job on 2 workers, stock and patched in turn, with a new seed in
each round. Compiled code is kept beside the data, so only the first round ever includes compiling. The call
that is timed is gensim's constructor, with the vocabulary. Times are medians, and scores are means.

node2vec    A generated graph of 2,000 nodes. The score is the AUC of the fifth of its links that is held out.
pecanpy     The same, with 5,000 nodes.
top2vec     1,000 long dictionary entries, each dealt into two documents. Is a document nearest to its twin?
fasttext    `FastText.load` of 200,000 words and 2 million buckets of 100 dimensions, from the page cache.
facebook    `load_facebook_model` of the same. The loaded vectors must be the same to the bit.
"""

import os
import statistics
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from measuring import DATA, Targets, median_ratio, run_parts
from quality_corpora import halves, linked_graph, nearest
from vector_models import model_file

from fullbore import job, run

PROGRAMS = Path(__file__).with_name("gensim_programs")
GRAPHS_PYTHON = os.path.abspath(os.environ.get("FULLBORE_GRAPHS_PYTHON", sys.executable))
Runs = dict[bool, list[dict[str, Any]]]  # by whether they were patched


def race(folder: Path, rounds: int, command: Callable[[int], list[Any]]) -> Runs:
    runs: Runs = {False: [], True: []}
    output, own_cache = folder / "output.npz", [f"FULLBORE_HOME={DATA / 'patch-home'}"]
    for seed in range(rounds):
        for is_patched in (False, True)[:: -1 if seed % 2 else 1]:
            words = [*map(str, command(seed + 1)), str(output)]
            result = run(job("command", words, patch_gensim=is_patched, stacks=False, env=own_cache))
            if result.error or result.details.get("gensim_patched", False) != is_patched:
                sys.exit(f"{words[1]}: {result.error or result.notes}")
            with np.load(output) as saved:
                runs[is_patched].append({**saved, "wall_s": result.wall_s})
    return runs


def report(targets: Targets, name: str, runs: Runs, speed_up: float | None) -> None:
    for what, key in (("the call", "seconds"), ("the whole program", "wall_s")):
        stock, patched = ([float(each[key]) for each in runs[side]] for side in (False, True))
        targets.figure(f"{name}, {what}, stock", statistics.median(stock), "s")
        targets.figure(f"{name}, {what}, patched", statistics.median(patched), "s")
        if key == "seconds" and speed_up:
            targets.at_least(f"{name}, {what}, speed-up", median_ratio(stock, patched), speed_up)


def report_scores(targets: Targets, name: str, runs: Runs, rows: int, score: Callable[..., float]) -> None:
    def score_of(each: dict[str, Any]) -> float:
        vectors = np.zeros((rows, each["vectors"].shape[1]), np.float32)
        vectors[each["keys"].astype(int)] = each["vectors"] / np.linalg.norm(each["vectors"], axis=1)[:, None]
        return score(vectors)

    stock, patched = (statistics.mean(map(score_of, runs[side])) for side in (False, True))
    targets.figure(f"{name}, score, stock", stock, "")
    targets.at_least(f"{name}, score, patched", patched, round(stock - 0.01, 4), "")


def on_graph(targets: Targets, folder: Path, rounds: int, name: str, nodes: int) -> None:
    links, link_auc = linked_graph(nodes)
    np.savetxt(edges := folder / "graph.edg", links, "%d", "\t")
    runs = race(folder, rounds, lambda seed: [GRAPHS_PYTHON, PROGRAMS / f"with_{name}.py", edges, seed])
    report(targets, name, runs, 8)
    report_scores(targets, name, runs, nodes, link_auc)


def node2vec(targets: Targets, folder: Path, rounds: int) -> None:
    on_graph(targets, folder, rounds, "node2vec", 2000)


def pecanpy(targets: Targets, folder: Path, rounds: int) -> None:
    on_graph(targets, folder, rounds, "pecanpy", 5000)


def top2vec(targets: Targets, folder: Path, rounds: int) -> None:
    documents = halves(1000).documents
    (text := folder / "text.txt").write_text("".join(" ".join(words) + "\n" for words, _ in documents))
    runs = race(folder, rounds, lambda seed: [sys.executable, PROGRAMS / "like_top2vec.py", text, seed])
    report(targets, "top2vec", runs, 4)
    twins = np.arange(len(documents)) ^ 1
    report_scores(targets, "top2vec", runs, len(twins), lambda rows: np.mean(nearest(rows, 1)[:, 0] == twins))


def loading(targets: Targets, folder: Path, rounds: int, path: Path, kind: str, target: float | None) -> None:
    runs = race(folder, rounds, lambda _: [sys.executable, PROGRAMS / "load_fasttext.py", path, kind])
    report(targets, f"FastText from a {kind} file", runs, target)
    differing = np.count_nonzero(runs[False][0]["vectors"] != runs[True][0]["vectors"])
    targets.at_most(f"FastText from a {kind} file, numbers that differ", int(differing), 0, "")


def fasttext(targets: Targets, folder: Path, rounds: int) -> None:
    loading(targets, folder, rounds, model_file("trainable"), "save", 10)


def facebook(targets: Targets, folder: Path, rounds: int) -> None:
    loading(targets, folder, rounds, model_file("facebook"), "facebook", None)


if __name__ == "__main__":
    run_parts(__doc__, node2vec, pecanpy, top2vec, fasttext, facebook)
