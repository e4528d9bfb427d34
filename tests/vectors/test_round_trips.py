"""Whatever keys and numbers are written in a model format come back, bit for bit."""

import numpy as np
import pytest
from embedding_models import facebook_classifier, word2vec_binary
from gensim.models import KeyedVectors
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from fullbore.core import open_vectors

KEYS = st.text(st.characters(exclude_categories=["C", "Z"]), min_size=1, max_size=4) | st.sampled_from(
    ['"', '""', "'", ",", ";", "|", "007", "NA", "nan", "1e5", "-", "id", "[", "#", "3,5", "sep=;"]
)


@st.composite
def models(draw):
    """The first row is an ordinary one: a few bytes of anything else could be in either of two formats."""
    keys = draw(st.lists(KEYS, min_size=1, max_size=5, unique=True))
    numbers = st.floats(width=32, allow_nan=False, allow_infinity=False)
    matrix = draw(arrays(np.float32, (len(keys), draw(st.integers(2, 4))), elements=numbers))
    return ["first", *keys], np.insert(matrix, 0, 0.5, axis=0)


def by_gensim(save):
    def write(path, keys, matrix):
        vectors = KeyedVectors(matrix.shape[1])
        vectors.add_vectors(keys, matrix)
        save(vectors, str(path))

    return write


def glove(path, keys, matrix):
    rows = zip(keys, matrix, strict=True)
    path.write_text("".join(f"{key} {' '.join(map(str, row))}\n" for key, row in rows), encoding="utf-8")


WRITERS = {
    "gensim": by_gensim(KeyedVectors.save),
    "text": by_gensim(KeyedVectors.save_word2vec_format),
    "glove": glove,
    "binary": by_gensim(lambda vectors, path: vectors.save_word2vec_format(path, binary=True)),
    "binary with line breaks": lambda path, keys, matrix: path.write_bytes(
        word2vec_binary([(key.encode(), row) for key, row in zip(keys, matrix, strict=True)])
    ),
    "fastText": lambda path, keys, matrix: path.write_bytes(facebook_classifier(keys, matrix, max_n=0)),
}


@pytest.mark.filterwarnings("ignore:overflow")
@pytest.mark.parametrize("name", WRITERS)
@settings(max_examples=25)
@given(models())
def test_a_model_comes_back_as_it_was_written(tmp_path_factory, name, model):
    keys, matrix = model
    WRITERS[name](path := tmp_path_factory.mktemp("trip") / "model", keys, matrix)
    vectors = open_vectors(path, workers=1)
    assert list(vectors) == keys
    assert vectors.vectors.tobytes() == matrix.tobytes()
