import numpy as np
import pytest
from embedding_models import assert_same_vectors
from gensim.models import KeyedVectors

from fullbore.core import FullboreError, convert, open_vectors

FORMATS = pytest.mark.parametrize("to", ["word2vec-text", "word2vec-binary"])


def loaded(path, to):
    return KeyedVectors.load_word2vec_format(str(path), binary=to == "word2vec-binary")


@FORMATS
@pytest.mark.parametrize("name", ["out", "out.gz"])
def test_gensim_and_fullbore_read_back_every_bit(to, name, tmp_path, monkeypatch):
    monkeypatch.setattr("fullbore.core.vectors.word2vec_saving._BLOCK_NUMBERS", 50)
    numbers = np.random.default_rng(0).integers(0, 2**32, (300, 7), np.uint32).view("f4")
    numbers[~np.isfinite(numbers)] = -0.0
    model = KeyedVectors(7)
    model.add_vectors([f"слово{row}" for row in range(300)], numbers)
    path = convert(model, tmp_path / name, to=to, workers=3)
    assert_same_vectors(loaded(path, to), model)
    assert_same_vectors(open_vectors(path), model)
    assert list(tmp_path.glob("*out*")) == [path]


def test_what_the_format_has_no_room_for_is_announced(fasttext, tmp_path, caplog):
    path = convert(fasttext, tmp_path / "out", to="word2vec-text")
    assert_same_vectors(loaded(path, "word2vec-text"), fasttext.wv)
    assert "no room for the n-grams" in caplog.text


@FORMATS
def test_a_models_documents_are_written_when_they_are_what_is_given(to, doc2vec, tmp_path):
    documents = open_vectors(convert(doc2vec, tmp_path / "mapped")).dv
    written = loaded(convert(documents, tmp_path / "out", to=to), to)
    assert written.index_to_key == list(map(str, doc2vec.dv.index_to_key))
    assert np.array_equal(written.vectors, doc2vec.dv.vectors)


@FORMATS
@pytest.mark.parametrize(("key", "message"), [("new york", "a space"), ("a\nb", "line break"), (5, "both")])
def test_a_key_that_would_be_read_back_as_another_is_refused(to, key, message, tmp_path):
    model = KeyedVectors(2)
    model.add_vectors(["5", key], np.eye(2))
    with pytest.raises(FullboreError, match=f"row 2 .*{message}"):
        convert(model, tmp_path / "out", to=to)
    assert not (tmp_path / "out").exists()
