"""The models that `vectors.py` and `search.py` measure. Each is written once, under `measuring.DATA`.

Loading time depends on sizes and word lengths, not on what the vectors mean, so those for loading are not
trained. They have gensim's defaults: 100 numbers, n-grams of 3 to 6 characters, and 2 million buckets. Those
for searching have 300 numbers, which are random, or are trained by CBOW on the dictionary corpus.
"""

import functools
import shutil
import struct
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from measuring import DATA, dictionary_corpus

from fullbore.core import Corpus, convert, train

FOLDER = DATA / "vectors"
USUAL, LARGE = 200_000, 2_000_000
WIDTH, SEARCH_WIDTH, BUCKETS = 100, 300, 2_000_000

_DISTINCT_ROWS = 20_000


def model_file(kind: str, words: int = USUAL) -> Path:
    """`kind` is a name in `_WRITERS`. `keyed` and `trainable` are gensim's saves."""
    folder = FOLDER / f"{kind}-{words}"
    if not folder.exists():
        draft = folder.with_suffix(".draft")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir(parents=True)
        _WRITERS[kind](draft / "model", words)
        draft.rename(folder)
    return folder / "model"


@functools.cache
def _words(count: int) -> list[str]:
    """Random letters, about 8.5 to a word, as in a large English vocabulary."""
    random = np.random.default_rng(0)
    ends = (3 + random.poisson(5.5, count * 6 // 5)).cumsum().tolist()
    letters = random.integers(ord("a"), ord("z") + 1, ends[-1], np.uint8).tobytes().decode()
    return list(dict.fromkeys(letters[start:end] for start, end in zip([0, *ends], ends, strict=False)))[
        :count
    ]


def _matrix(rows: int, width: int = WIDTH) -> np.ndarray:
    matrix = np.random.default_rng(rows).random((rows, width), np.float32)
    matrix -= 0.5
    return matrix


def _fasttext(words: int) -> Any:
    from gensim.models import FastText

    model: Any = FastText(vector_size=WIDTH, bucket=BUCKETS)
    model.wv.index_to_key = _words(words)
    model.wv.key_to_index = {word: row for row, word in enumerate(_words(words))}
    model.wv.expandos = {
        "count": 5 + 10**7 // np.arange(1, words + 1),
        "sample_int": np.full(words, -1).astype("u4"),
    }
    model.wv.vectors_vocab = model.syn1neg = _matrix(words)
    model.wv.vectors_ngrams = _matrix(BUCKETS)
    return model


def _write_facebook(path: Path, words: int) -> None:
    settings = (WIDTH, 5, 5, 5, 5, 1, 2, 2, BUCKETS, 3, 6, 100, 1e-4)
    with path.open("wb") as file:
        file.write(struct.pack("<2i12id3i2q", 793712314, 12, *settings, words, words, 0, 10**8, -1))
        for row, word in enumerate(_words(words)):
            file.write(word.encode() + struct.pack("<xqb", 5 + 10**7 // (row + 1), 0))
        for rows in (words + BUCKETS, words):
            file.write(struct.pack("<?2q", False, rows, WIDTH))
            file.write(_matrix(rows))


def _write_rows(path: Path, words: int, width: int, spell: Callable[[np.ndarray], bytes]) -> None:
    rows = list(map(spell, _matrix(_DISTINCT_ROWS, width)))
    with path.open("wb") as file:
        file.write(b"%d %d\n" % (words, width))
        file.writelines(
            b"%s %s\n" % (word.encode(), rows[n % len(rows)]) for n, word in enumerate(_words(words))
        )


def _write_text(path: Path, words: int) -> None:
    """With five digits, as fastText writes them. The large file has gensim's eight or so, to pass 2 GB."""
    spell = "{:.5g}".format if words == USUAL else str
    _write_rows(path, words, WIDTH, lambda vector: " ".join(map(spell, vector)).encode())


def _write_for_search(path: Path, words: int, *, trained: bool) -> None:
    from gensim.models import KeyedVectors, Word2Vec

    if trained:
        model: Any = Word2Vec(vector_size=SEARCH_WIDTH, min_count=1, epochs=5)
        train(model, Corpus(dictionary_corpus()))
        keys, matrix = model.wv.index_to_key[:words], model.wv.vectors[:words]
    else:
        keys, matrix = _words(words), np.random.default_rng(0).standard_normal((words, SEARCH_WIDTH), "f4")
    vectors = KeyedVectors(SEARCH_WIDTH)
    vectors.add_vectors(keys, matrix)
    convert(vectors, path)


_WRITERS: dict[str, Callable[[Path, int], object]] = {
    "keyed": lambda path, words: _fasttext(words).wv.save(str(path)),
    "trainable": lambda path, words: _fasttext(words).save(str(path)),
    "facebook": _write_facebook,
    "text": _write_text,
    "binary": lambda path, words: _write_rows(path, words, 256, np.ndarray.tobytes),  # wider, to pass 2 GB
    "trained": functools.partial(_write_for_search, trained=True),
    "random": functools.partial(_write_for_search, trained=False),
    "mapped": lambda path, words: convert(model_file("facebook", words), path),
}
