"""The demos' data, which is written into the cache by a job of its own, so that it can be stopped.

Usage: python -m fullbore.core.demos.data KIND SIZE WORKERS
"""

import importlib.util
import itertools
import math
import re
import sys
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..machine import usable_cores
from ..progress import reporting
from ..storage.cache import Cache, Entry
from .catalogue import Data

_LAYOUT = 1  # of what the writers make
_TEXTS = ("head500.noblanks.cor", "lee_background.cor")  # Wikipedia articles, and Australian news
_DOCUMENT_WORDS = 40
_MOST_SHARES = 8  # past this many workers the data stops growing, or one pass the usual way would be too long
_BUCKETS = 300_000
_SAMPLE_WORDS = 1000
_RECORD_WIDTH = 300
_COLUMNS = 16


def find(data: Data, workers: int) -> Entry | None:
    """The data's folder, if it has been written."""
    return Cache().find(f"demo-{data.kind}", key=_key(data, workers))


def program(data: Data, workers: int) -> list[str]:
    """The command that writes it."""
    return [sys.executable, "-P", "-m", f"{__package__}.data", data.kind, str(data.size), str(workers)]


def write(data: Data, workers: int) -> Entry:
    def fill(folder: Path) -> None:
        _WRITERS[data.kind](folder, data.size, min(workers, _MOST_SHARES))

    return Cache().fetch(f"demo-{data.kind}", fill, key=_key(data, workers))


def _key(data: Data, workers: int) -> list[float]:
    return [_LAYOUT, float(data.size), min(workers, _MOST_SHARES)]


def _real_words() -> list[str]:
    """The texts that gensim ships for its tests, found without importing it."""
    package = importlib.util.find_spec("gensim")
    assert package and package.origin
    folder = Path(package.origin).parent / "test" / "test_data"
    return re.findall(r"\w+", " ".join((folder / name).read_text("utf-8") for name in _TEXTS).lower())


def _write_documents(folder: Path, size: float, workers: int) -> None:
    """`size` words for each worker, in short documents. The text repeats when it runs out."""
    words = itertools.cycle(_real_words())
    with (folder / "documents.txt").open("w", encoding="utf-8") as file:
        for _ in range(int(size * workers / _DOCUMENT_WORDS)):
            file.write(" ".join(itertools.islice(words, _DOCUMENT_WORDS)) + "\n")


def _write_fasttext(folder: Path, size: float, workers: int) -> None:
    """A model that gensim takes about `size` seconds to load here.

    Its keys are the text's words and two-word phrases. Loading does not depend on what the vectors mean, so
    they are not trained.
    """
    words = _real_words()
    keys = [key for key, _ in Counter([*words, *map("_".join, itertools.pairwise(words))]).most_common()]
    sample = _fasttext(keys[:: len(keys) // _SAMPLE_WORDS], _SAMPLE_WORDS)
    began = time.thread_time()  # CPU time, which other programs do not lengthen
    sample.recalc_char_ngram_buckets()
    sample.adjust_vectors()
    letter_s = max(time.thread_time() - began, 0.01) / sum(map(len, sample.index_to_key))
    letters = size / letter_s / math.ceil(workers / usable_cores())
    count = 1 + sum(total < letters for total in itertools.accumulate(map(len, keys)))
    _fasttext(keys[:count], min(_BUCKETS, 10 * count)).save(str(folder / "fasttext.kv"))


def _fasttext(keys: list[str], buckets: int) -> Any:
    import numpy as np
    from gensim.models.fasttext import FastTextKeyedVectors

    vectors: Any = FastTextKeyedVectors(100, min_n=3, max_n=6, bucket=buckets)
    vectors.index_to_key, vectors.key_to_index = keys, {key: row for row, key in enumerate(keys)}
    random = np.random.default_rng(0)
    vectors.vectors_vocab = random.random((len(keys), 100), np.float32) - 0.5
    vectors.vectors_ngrams = random.random((buckets, 100), np.float32) - 0.5
    return vectors


def _write_vectors(folder: Path, size: float, workers: int) -> None:
    """`size` lines of a word and random numbers."""
    import numpy as np

    random = np.random.default_rng(0)
    numbers = [f"{number:.4f}" for number in random.standard_normal(10_000)]
    with (folder / "vectors.tsv").open("w", encoding="utf-8") as file:
        for word, _ in Counter(_real_words()).most_common(int(size)):
            picks = random.integers(len(numbers), size=_RECORD_WIDTH).tolist()
            file.write(f"{word}\t{' '.join(map(numbers.__getitem__, picks))}\n")


def _write_tables(folder: Path, size: float, workers: int) -> None:
    """`size` rows of random numbers for each worker, in two parquet files."""
    import numpy as np
    import pyarrow as pa
    import pyarrow.parquet as pq

    random, rows = np.random.default_rng(0), int(size / 2)
    (folder / "table").mkdir()
    for part in range(2 * workers):
        columns = {f"feature_{index}": random.random(rows, np.float32) for index in range(_COLUMNS)}
        table = pa.table(columns | {"label": random.integers(10, size=rows)})
        pq.write_table(table, folder / "table" / f"part-{part:02}.parquet", use_dictionary=False)


_WRITERS: dict[str, Callable[[Path, float, int], None]] = {
    "documents": _write_documents,
    "fasttext": _write_fasttext,
    "vectors": _write_vectors,
    "tables": _write_tables,
}

if __name__ == "__main__":
    reporting.phase("writing")
    write(Data(kind=sys.argv[1], size=float(sys.argv[2])), int(sys.argv[3]))
