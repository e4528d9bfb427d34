"""Reading a corpus and building its vocabulary: beside gensim, in each format, and at ten times the size.

    python benchmarks/corpus.py [vocabulary] [formats] [growth] [refusals] [--rounds N]

vocabulary  From the dictionary corpus's file to a model that is ready to train, with an empty corpus cache,
            beside `build_vocab(corpus_file=...)`. The two models are checked to be equal. Imports are outside
            the clock on both sides, and what numba's adds in a new process is shown by itself.
formats     The same documents as tables and compressed, beside a plain Python count of the text file.
growth      Each shape of input at its usual size and at ten times that, in a new process each. Memory is
            the rise of its peak resident size, which only Linux gives.
refusals    Inputs past the limits, packed small.
"""

import argparse
import bz2
import collections
import csv
import functools
import gzip
import json
import lzma
import multiprocessing
import os
import re
import statistics
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
from measuring import Targets, dictionary_corpus, interleaved, median_ratio, seconds

from fullbore.core import Corpus, FullboreError
from fullbore.core.storage.cache import Cache


def from_cold(action: Callable[[], object]) -> float:
    Cache().clear()
    return seconds(action)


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


def shapes(times: int) -> Iterator[tuple[str, str, Iterable[str]]]:
    """A title, a file name and the text of each shape of input. Memory must not grow for `level`."""
    text = dictionary_corpus().read_text()
    line, rows = text[:10_000_000].replace("\n", " "), text[:10_000_000].splitlines()
    yield "The dictionary corpus", "level.txt", [text] * times
    yield "One line of 10 MB", "level.txt", [line] * times
    yield "10 million blank lines", "level.txt", ["\n" * 10_000_000] * times + ["word"]
    yield "10 words of 1 MB", "level.txt", ["x" * 1_000_000 + " "] * 10 * times
    yield "10 MB of CSV", "level.csv", ["id,text\n", *["".join(f'1,"{row}"\n' for row in rows)] * times]
    yield "A million distinct words", "a.txt", (f"word{n}\n" for n in range(1_000_000 * times))
    yield "A CSV cell of 10 MB", "a.csv", ['id,text\n1,"', *[line] * times, '"\n']
    yield "A JSON text of 10 MB", "a.jsonl", ['{"text": "', *[line] * times, '"}\n']


def growth(targets: Targets, folder: Path, rounds: int) -> None:
    for pair in zip(shapes(1), shapes(10), strict=True):
        title, name, _ = pair[0]
        figures = []
        for _, _, parts in pair:
            with (folder / name).open("w") as file:
                file.writelines(parts)
            figures.append(in_new_process(cost_of_reading, folder / name, rounds))
            (folder / name).unlink()
        (usual_s, usual_mb, _), (tenfold_s, tenfold_mb, refusal) = figures
        assert refusal is None, refusal
        targets.figure(f"{title}, times ten: time", tenfold_s, "s")
        targets.at_most(f"{title}, times ten: time beside the usual", tenfold_s / usual_s, 15)
        targets.figure(f"{title}, times ten: memory", tenfold_mb, "MB")
        most = 2 if name.startswith("level") else 12
        targets.at_most(f"{title}, times ten: memory beside the usual", tenfold_mb / usual_mb, most)


def refusals(targets: Targets, folder: Path, rounds: int) -> None:
    def endless(start: str, unit: str) -> bytes:
        member = gzip.compress(unit.encode() * (2**24 // len(unit) + 1))
        return gzip.compress(start.encode()) + member * 128

    inputs = {
        "A word of 2 GB": ("a.txt.gz", endless("", "x")),
        "A JSON line of 2 GB": ("a.jsonl.gz", endless('{"text": "', "word ")),
        "A quotation mark left open for 2 GB": ("a.csv.gz", endless('id,text\n1,"', "a few words more\n")),
        "JSON nested a million deep": ("a.jsonl", b'{"text": "a", "b": ' + b"[" * 10**6),
    }
    for title, (name, content) in inputs.items():
        (folder / name).write_bytes(content)
        took_s, rise_mb, refusal = in_new_process(cost_of_reading, folder / name, 1)
        assert refusal, f"{title} was read"
        targets.at_most(f"{title}: refused in", took_s, 5, "s")
        targets.at_most(f"{title}: refused in", rise_mb, 200, "MB")


def cost_of_reading(path: Path, rounds: int) -> tuple[float, float, str | None]:
    """The least time, the rise of peak memory in the first round in MB, and any refusal."""
    refusal = None

    def read() -> None:
        nonlocal refusal
        try:
            Corpus(path)
        except FullboreError as error:
            refusal = str(error)

    def status_mb(name: str) -> float:
        return int(re.findall(rf"{name}:\s*(\d+)", Path("/proc/self/status").read_text())[0]) / 1000

    warming = path.with_name("warming.txt")
    warming.write_text("load the kernels\n" * 600_000)
    Corpus(warming)
    Path("/proc/self/clear_refs").write_text("5")  # starts the peak afresh
    before_mb, first_s = status_mb("VmRSS"), from_cold(read)
    rise_mb = status_mb("VmHWM") - before_mb
    return min([first_s, *(from_cold(read) for _ in range(rounds - 1))]), rise_mb, refusal


def in_new_process(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(function, *arguments).result()


def main() -> None:
    parts = {part.__name__: part for part in (vocabulary, formats, growth, refusals)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART")
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - parts.keys():
        parser.error(f"there is no part {unknown.pop()!r}")
    targets = Targets()
    with tempfile.TemporaryDirectory(dir=dictionary_corpus().parent) as folder:
        os.environ["FULLBORE_HOME"] = os.path.join(folder, "home")
        for name in arguments.parts or parts:
            parts[name](targets, Path(folder), arguments.rounds)
    targets.finish()


if __name__ == "__main__":
    main()
