"""Reading a corpus and building its vocabulary: beside gensim, and in each format.

    python benchmarks/corpus.py [vocabulary] [formats] [--rounds N]

vocabulary  From the dictionary corpus's file to a model that is ready to train, with an empty corpus cache,
            beside `build_vocab(corpus_file=...)`. The two models are checked to be equal. Imports are outside
            the clock on both sides, and what numba's adds in a new process is shown by itself.
formats     The same documents as tables and compressed, beside a plain Python count of the text file.
"""

import bz2
import collections
import csv
import functools
import gzip
import json
import lzma
import statistics
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from measuring import (
    Targets,
    dictionary_corpus,
    from_cold,
    in_new_process,
    interleaved,
    median_ratio,
    run_parts,
    seconds,
)

from fullbore.core import Corpus


def vocabulary(targets: Targets, folder: Path, rounds: int) -> None:
    from gensim.models import Doc2Vec, FastText, Word2Vec

    makers = {
        "Word2Vec": Word2Vec,
        "Word2Vec, hs=1": functools.partial(Word2Vec, hs=1, negative=0),
        "Doc2Vec": Doc2Vec,
        "FastText": FastText,
    }
    for name, make in makers.items():
        times = race(make, rounds)
        for who, figures in times.items():
            targets.figure(f"{name}: {who}", statistics.median(figures), "s")
        targets.at_least(f"{name}: beside gensim", median_ratio(times["gensim"], times["Fullbore"]), 8)
    first_s, again_s = in_new_process(first_and_second_reading)
    targets.figure("Loading numba and the kernels, once in a process", first_s - again_s, "s")


def race(make: Callable[[], Any], rounds: int) -> dict[str, list[float]]:
    from fullbore.core.training.vocabulary import ensure_vocabulary

    path, models = dictionary_corpus(), {}

    def ours() -> float:
        model = models["ours"] = make()
        return from_cold(lambda: ensure_vocabulary(model, Corpus(path).encoded))

    def stock() -> float:
        model = models["stock"] = make()
        return seconds(lambda: model.build_vocab(corpus_file=str(path)))

    ours()
    times = interleaved({"Fullbore": ours, "gensim": stock}, rounds)
    a, b = models["ours"], models["stock"]
    assert a.wv.index_to_key == b.wv.index_to_key
    assert np.array_equal(a.wv.vectors, b.wv.vectors) and np.array_equal(a.cum_table, b.cum_table)
    assert all(all(map(np.array_equal, a.wv.expandos[k], b.wv.expandos[k])) for k in b.wv.expandos)
    assert not hasattr(a, "dv") or np.array_equal(a.dv.vectors, b.dv.vectors)
    return times


def first_and_second_reading() -> tuple[float, float]:
    read = functools.partial(Corpus, dictionary_corpus())
    return from_cold(read), from_cold(read)


def formats(targets: Targets, folder: Path, rounds: int) -> None:
    import pyarrow as pa
    import pyarrow.parquet

    path = dictionary_corpus()
    content, lines = path.read_bytes(), path.read_text().splitlines()
    ids = [f"entry-{number}" for number in range(len(lines))]
    (folder / "a.txt.gz").write_bytes(gzip.compress(content, 1))
    (folder / "a.txt.zst").write_bytes(pa.compress(content, "zstd", asbytes=True))
    (folder / "a.txt.xz").write_bytes(lzma.compress(content, preset=0))
    (folder / "a.txt.bz2").write_bytes(bz2.compress(content, 1))
    with (folder / "a.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("id", "text"), *zip(ids, lines, strict=True)])
    with (folder / "a.jsonl").open("w") as file:
        file.writelines(json.dumps({"id": i, "text": t}) + "\n" for i, t in zip(ids, lines, strict=True))
    pyarrow.parquet.write_table(pa.table({"id": ids, "text": lines}), folder / "a.parquet")
    expected = Corpus(path).encoded.counts.copy()

    def count_in_python() -> None:
        counts: collections.Counter[str] = collections.Counter()
        with path.open() as file:
            for line in file:
                counts.update(line.split())

    def read(source: Path, **options: Any) -> float:
        return from_cold(
            lambda: np.testing.assert_array_equal(Corpus(source, **options).encoded.counts, expected)
        )

    contenders = {
        "A Counter over the lines of plain text": lambda: seconds(count_in_python),
        "Plain text": lambda: read(path),
        "Plain text, lower-cased and split into words": lambda: read(path, lowercase=True, split="words"),
    }
    for suffix in ("txt.zst", "txt.gz", "txt.xz", "txt.bz2", "csv", "jsonl", "parquet"):
        tags = () if suffix.startswith("txt") else ("id",)
        name = f"{suffix}{', with tags' * len(tags)}"
        contenders[name] = functools.partial(read, folder / f"a.{suffix}", tag_columns=tags)
    for name, times in interleaved(contenders, rounds).items():
        targets.figure(name, statistics.median(times), "s")


if __name__ == "__main__":
    run_parts(__doc__, vocabulary, formats)
