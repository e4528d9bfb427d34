import copy
import itertools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from gensim.models import Doc2Vec, Word2Vec
from gensim.models.doc2vec import TaggedDocument
from gensim.test.utils import datapath

from fullbore.core import Corpus, FullboreError, infer, train
from fullbore.core.training import sizing
from fullbore.core.training.native import inference

with open(datapath("lee_background.cor")) as file:
    TEXTS = [line.lower().split() for line in itertools.islice(file, 60)]


@pytest.fixture(scope="module", params=[{"dm": 0}, {"dm": 1}, {"dm_concat": 1, "window": 2}], ids=str)
def model(request):
    model = Doc2Vec(vector_size=24, min_count=2, epochs=40, batch_words=200, **request.param)
    train(model, TEXTS, workers=1)
    return model


def test_a_document_finds_its_own_trained_vector(model):
    vectors = infer(model, TEXTS)
    assert (vectors.shape, vectors.dtype) == ((60, 24), np.float32)
    assert np.mean((vectors @ model.dv.get_normed_vectors().T).argmax(axis=1) == np.arange(60)) > (
        0.3 if model.dm and not model.dm_concat else 0.85
    )


def test_a_row_depends_on_its_words_and_the_seed_alone(model):
    vectors = infer(model, TEXTS, workers=1, epochs=3)
    np.testing.assert_array_equal(infer(model, TEXTS[::-1], workers=5, epochs=3), vectors[::-1])
    np.testing.assert_array_equal(infer(model, TEXTS[7:8], epochs=3), vectors[7:8])
    np.testing.assert_array_equal(infer(model, Corpus(TEXTS), epochs=3), vectors)
    assert (infer(model, TEXTS, epochs=3, seed=1) != vectors).any(axis=1).all()


def test_a_model_that_is_mapped_read_only_infers_alike(model, tmp_path):
    model.save(str(tmp_path / "model"), sep_limit=0)
    mapped = Doc2Vec.load(str(tmp_path / "model"), mmap="r")
    np.testing.assert_array_equal(infer(mapped, TEXTS, epochs=2), infer(model, TEXTS, epochs=2))


def test_a_document_with_nothing_to_learn_from_keeps_its_row_and_is_named(model, caplog):
    out = np.full((4, 24), np.nan, np.float32)
    assert infer(model, [[], TEXTS[0], ["xyzzy"], []], out=out) is out
    np.testing.assert_array_equal(out[1], infer(model, TEXTS[:1])[0])
    assert np.abs(out[[0, 2, 3]]).max() < 1 / 24
    assert "2 empty documents" in caplog.text
    assert "no word in the vocabulary" in caplog.text


@pytest.mark.parametrize("form", [list, iter])
@pytest.mark.parametrize("documents", [[["xyzzy"]], [[]], []], ids=str)
def test_input_with_no_known_word_still_gets_a_row_for_each_document(documents, form):
    vectors = infer(small(), form(documents))
    assert vectors.shape == (len(documents), 4) and np.isfinite(vectors).all()


def test_a_server_can_infer_single_documents_of_any_length_from_many_threads(model):
    texts = [text[: 1 + n % 7 * n] for n, text in enumerate(TEXTS)]
    with ThreadPoolExecutor(4) as threads:
        rows = list(threads.map(lambda text: infer(model, [text], epochs=1)[0], texts))
    np.testing.assert_array_equal(rows, infer(model, texts, epochs=1))


def test_inference_follows_a_model_that_changes_between_calls():
    model, documents = small(), [TaggedDocument(text, [0]) for text in TEXTS[2:4]]
    infer(model, TEXTS[2:3])
    model.build_vocab(documents, update=True)
    train(model, documents, workers=1)
    model.window = 2
    np.testing.assert_array_equal(infer(model, TEXTS[2:3]), infer(copy.deepcopy(model), TEXTS[2:3]))


def small(kind=Doc2Vec, **changes):
    model = kind(vector_size=4, min_count=1, epochs=1)
    train(model, TEXTS[:2], workers=1)
    vars(model).update(changes)
    return model


@pytest.mark.parametrize(
    ("make", "options", "problem"),
    [
        (lambda: small(Word2Vec), {}, "Only a Doc2Vec"),
        (Doc2Vec, {}, "no vocabulary yet"),
        (lambda: small(dm_concat=1, dm_tag_count=2, layer1_size=48), {}, "joins 2 tags"),
        (lambda: small(syn1neg=np.zeros((999, 2), np.float32)), {}, "of the wrong size"),
        (lambda: small(cum_table=np.ones(2, np.uint32)), {}, "make_cum_table"),
        (small, {"workers": 0}, "workers must be"),
        (small, {"epochs": 0}, "epochs must be"),
        (small, {"seed": -1}, "seed must be"),
        (small, {"out": np.zeros((1, 4), np.float32)}, "out must be"),
        (small, {"out": np.zeros((2, 4))}, "out must be"),
        (small, {"out": np.zeros((2, 8), np.float32)[:, ::2]}, "out must be"),
    ],
)
def test_an_impossible_request_is_refused(make, options, problem):
    with pytest.raises(FullboreError, match=problem):
        infer(make(), TEXTS[:2], **options)


def test_vectors_that_do_not_fit_in_memory_are_refused(monkeypatch):
    model = small()
    monkeypatch.setattr(inference, "_ALWAYS_FITS_BYTES", 0)
    monkeypatch.setattr(sizing, "available_memory_bytes", lambda: 100)
    with pytest.raises(FullboreError, match="need 960 B"):
        infer(model, TEXTS)
