import copy
import pickletools

import numpy as np
import pytest
from embedding_models import UNKNOWN, assert_same_vectors, sentences
from gensim.models import Doc2Vec, FastText, KeyedVectors, Word2Vec
from gensim.models.fasttext import FastTextKeyedVectors, save_facebook_model

from fullbore.core import FullboreError, convert, open_vectors
from fullbore.core.vectors.gensim_loading import load_gensim
from fullbore.core.vectors.gensim_saving import save_for_gensim


def load_without_recomputing(kind, path):
    with pytest.MonkeyPatch.context() as patch:
        for slow in ("adjust_vectors", "recalc_char_ngram_buckets"):
            patch.delattr(FastTextKeyedVectors, slow)
        return kind.load(str(path), mmap="r")


@pytest.mark.parametrize("source", ["memory", "save", "facebook", "mapped"])
def test_stock_gensim_maps_fasttext_vectors_and_recomputes_nothing(fasttext, tmp_path, source):
    path = tmp_path / "source"
    {
        "memory": lambda name: None,
        "save": fasttext.wv.save,
        "facebook": lambda name: save_facebook_model(fasttext, name),
        "mapped": lambda name: convert(fasttext, name),
    }[source](str(path))
    convert(fasttext.wv if source == "memory" else path, tmp_path / "out", to="gensim")
    loaded = load_without_recomputing(KeyedVectors, tmp_path / "out")
    assert_same_vectors(loaded, fasttext.wv)
    assert np.array_equal(loaded[UNKNOWN], fasttext.wv[UNKNOWN])
    np.testing.assert_allclose(loaded.norms, np.linalg.norm(loaded.vectors, axis=1), rtol=1e-6)
    assert all(array.filename for array in (loaded.vectors, loaded.vectors_ngrams, loaded.norms))


@pytest.mark.parametrize("name", ["fasttext", "word2vec"])
@pytest.mark.parametrize("route", ["memory", "save", "twice"])
def test_a_whole_model_trains_on_exactly_as_the_original_does(request, tmp_path, name, route):
    original, path = copy.deepcopy(request.getfixturevalue(name)), tmp_path / "out"
    original.save(str(tmp_path / "stock"), sep_limit=100)
    convert(tmp_path / "stock" if route == "save" else original, path, to="gensim")
    assert_same_vectors(load_without_recomputing(type(original), path).wv, original.wv)
    loaded = load_gensim(path) if route == "twice" else type(original).load(str(path))
    for model in (original, loaded):
        model.train(sentences(), total_examples=100, epochs=1)
    assert_same_vectors(loaded.wv, original.wv)
    assert loaded.wv.most_similar("a") == original.wv.most_similar("a")
    assert not np.array_equal(open_vectors(path).vectors, loaded.wv.vectors)


def test_a_saved_fasttext_model_takes_new_words(fasttext, tmp_path):
    save_for_gensim(fasttext, tmp_path / "out")
    loaded = FastText.load(str(tmp_path / "out"))
    loaded.build_vocab([["brand", "new"]], update=True)
    loaded.train([["brand", "new", "a"]], total_examples=1, epochs=1)
    assert len(loaded.wv.vectors) == len(fasttext.wv) + 2


def test_doc2vec_keeps_its_documents(doc2vec, tmp_path):
    loaded = Doc2Vec.load(str(convert(doc2vec, tmp_path / "out", to="gensim")), mmap="r")
    assert_same_vectors(loaded.dv, doc2vec.dv)
    assert loaded.dv.vectors.filename


def test_a_subclass_is_saved_as_gensims_own_class_and_left_unchanged(word2vec, tmp_path):
    model = copy.copy(word2vec)
    model.__class__ = type("Own", (Word2Vec,), {})
    before = dict(vars(model)), dict(vars(model.wv))
    save_for_gensim(model, tmp_path / "out")
    assert type(Word2Vec.load(str(tmp_path / "out"))) is Word2Vec
    for fields, part in zip(before, (model, model.wv), strict=True):
        assert fields.keys() == vars(part).keys() and all(vars(part)[name] is fields[name] for name in fields)


@pytest.mark.parametrize("name", ["fasttext", "word2vec", "doc2vec"])
def test_a_save_uses_no_name_that_numpy_1_lacks(request, tmp_path, name):
    content = convert(request.getfixturevalue(name), tmp_path / "out", to="gensim").read_bytes()
    texts = {argument for _, argument, _ in pickletools.genops(content) if isinstance(argument, str)}
    assert {text for text in texts if text.startswith("numpy")} == {"numpy", "numpy.random.mtrand"}


def test_a_name_that_gensim_would_unpack_is_refused(word2vec, tmp_path):
    with pytest.raises(FullboreError, match=r"without \.gz"):
        convert(word2vec, tmp_path / "out.gz", to="gensim")
