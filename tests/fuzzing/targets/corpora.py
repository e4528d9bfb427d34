"""Corpora of every format. Plain Python and the native loops must give the same documents."""

import gzip
import io
from unittest.mock import patch

import pyarrow as pa
import pyarrow.parquet

from fullbore.core import Corpus, FullboreError
from fullbore.core.corpus import documents, native_counting, storing, text
from fullbore.core.storage.cache import Cache


def seeds(folder):
    plain = "the café\u00a0is 中文\u3000open\n\na_very_long_word_of_more_than_sixteen_bytes 😀 x\r\nİ end"
    pyarrow.parquet.write_table(
        pa.table({"id": ["007", "NA"], "text": [plain, None]}), parquet := io.BytesIO(), compression="none"
    )
    return [
        plain.encode(),
        plain.encode("utf-16"),
        gzip.compress(plain.encode(), mtime=0),
        pa.compress(plain.encode(), "zstd", asbytes=True),
        b'Title\n\nid;text\n007;"a ""b""\nc"\nNA;d\xe9j\xe0\n',
        b'id\ttext\n1\t"a\n2\tb"\n3\tc\n',
        b'{"id": [1, "a"], "text": "a \\ud83d b"}\n{"id": 2.50, "text": "c"}\n',
        parquet.getvalue(),
    ]


def read(path):
    for options in ({}, {"tag_columns": "id"}, {"lowercase": True, "split": "words"}):
        assert _result(path, options, native_from=1) == _result(path, options, native_from=10**9)


def _result(path, options, native_from):
    Cache().clear()
    # So that a few lines cross every kind of boundary, and fill the table of words.
    with (
        patch.object(storing, "NATIVE_FROM_CHARACTERS", native_from),
        patch.object(text, "BLOCK", 37),
        patch.object(documents, "BLOCK", 37),
        patch.multiple(native_counting, BLOCK=37, _FIRST_SLOTS=2),
    ):
        try:
            corpus = Corpus(path, workers=1, **options)
        except FullboreError:
            return None
    return list(corpus), corpus.tags, corpus.encoded.counts.tolist()
