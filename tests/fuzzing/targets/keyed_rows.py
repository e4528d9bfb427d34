"""Record files, text vectors and relevance files. Where two readers take one file, they must agree."""

import contextlib

import numpy as np

from fullbore.core import FullboreError, IndexedRecords, open_vectors
from fullbore.core.loaders.records.relevance import relevant_documents


def seeds(folder):
    texts = [
        "3 2\n007 0.5 -1.25\nNA 1e-3 2.0\ncafé 3.5 4.5\n",
        "a\t0,5 1,5\r\nb\t2,5 3,5\r\nc\t4,5 5,5\r\n",
        'Title,,\nid,x,y\n"a,""b""\nc","0.5",1\nd,2,3,\ne,4,5\n',
        'id;vector\na;"[0.5 1.5\n 2.5]"\nb;"[1 2 3]"\nc;[4 5 6]\n',
        'id,text\nq1,"one,\ntwo"\nq2,three\nq3,"say ""so"""\n',
        "query-id\tcorpus-id\tscore\nq1\td1\t1\nq2\td2\t0,5\n",
        '{"_id": "a\\u00e9", "vector": [0.5, 1e-3], "n": [[]]}\n{"vector": [1, 2], "_id": 7.50}\n',
        '{"id": 1, "title": "", "text": "a \\"b\\""}\r\n{"id": "2", "text": "c"}',
        '{"query-id": "q1", "corpus-id": 7, "score": 1}\n{"query-id": "q2", "corpus-id": "d", "score": 0}\n',
    ]
    return [text.encode() for text in texts] + [texts[0].encode("utf-16")]


def read(path):
    vectors = judged = None
    with contextlib.suppress(FullboreError):
        judged = relevant_documents(path)
    with contextlib.suppress(FullboreError):
        vectors = open_vectors(path, workers=1)
    try:
        records = IndexedRecords(path, cache=False)
    except FullboreError:
        if judged:
            return
        raise
    for position, key in enumerate(records.keys):
        records.text(position)
        if records.width:
            values, line = records[position], records.line(position)
            fields = [field.replace(",", ".") for field in records.form.fields(line)]
            assert np.array_equal(values, np.array(fields, np.float64).astype(np.float32), equal_nan=True)
            if (
                vectors is not None
                and key in vectors
                and records.position(key) == position
                and not vectors.warnings
            ):
                assert np.array_equal(values, vectors[key], equal_nan=True)
