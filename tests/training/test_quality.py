"""Every training says whether it went well."""

import logging

import numpy as np
import pytest
from gensim.models import Doc2Vec, Word2Vec
from gensim.models.doc2vec import TaggedDocument
from gensim.test.utils import datapath

from fullbore.core import FullboreError, train
from fullbore.core.progress import reporting

with open(datapath("lee_background.cor")) as file:
    TEXTS = [line.lower().split() for line in file][:100]
SMALL = {"vector_size": 12, "min_count": 2}


def quality(model, corpus=TEXTS, **options):
    return train(model, corpus, workers=1, **options).quality


def test_a_sound_training_gives_its_scores_in_the_result_the_details_and_the_notes(monkeypatch, caplog):
    details, model = {}, Doc2Vec(dm=0, epochs=40, **SMALL)
    monkeypatch.setattr(reporting, "details", details.update)
    with caplog.at_level(logging.INFO, "fullbore"):
        found = quality(model)
    share = np.mean([word in model.wv for text in TEXTS for word in text])
    assert (found.trained_share, found.diverged, found.warnings) == (pytest.approx(share), False, ())
    assert found.self_retrieval > 0.9
    expected = {"Text trained on": share, "Stable loss": 1, "Self-retrieval": found.self_retrieval}
    assert details["quality"] == pytest.approx(expected, abs=1e-4)
    assert f"{share:.0%} of the text's words are trained on." in caplog.text
    assert "documents find themselves" in caplog.text and "WARNING" not in caplog.text


@pytest.mark.parametrize("engine", ["numba", "corpus-file", "iterable"])
@pytest.mark.parametrize("mode", [{"sg": 1}, {"sg": 0}, {"hs": 1, "negative": 0}], ids=str)
def test_a_learning_rate_that_ruins_the_model_is_told(caplog, engine, mode):
    assert not quality(Word2Vec(alpha=0.05, **SMALL, **mode), engine=engine).diverged
    try:
        found = quality(Word2Vec(alpha=1, **SMALL | {"vector_size": 100}, **mode), engine=engine)
    except FullboreError as error:  # the numbers overflowed
        assert "diverged" in str(error) and error.field == "alpha"
        return
    assert found.diverged and found.scores["Stable loss"] == 0
    assert "The loss diverged" in caplog.text and "a lower alpha= than 1" in caplog.text


_draw = np.random.default_rng(0)
UNSPACED = [["".join(map(chr, 0x4E00 + _draw.integers(500, size=20)))] for _ in range(50)]


@pytest.mark.parametrize(
    ("corpus", "least_count", "cause"),
    [
        (
            UNSPACED + [["\u3002"]] * 5,
            5,
            "0% of the text's words are trained on, but they are as long as sentences",
        ),
        (UNSPACED, 1, "text without spaces, such as Chinese"),
        ([str(text).split() for text in TEXTS], 2, "lists that were saved as strings, so give split='words'"),
        (TEXTS, 200, "the rest occur fewer than 200 times, so lower min_count"),
        ([["one"], ["two"]] * 9, 2, "most lines have a single word"),
    ],
    ids=["unspaced", "unspaced and kept", "saved lists", "rare", "single words"],
)
def test_text_that_is_hardly_used_or_misread_is_told_with_its_cause(caplog, corpus, least_count, cause):
    (warning,) = quality(Word2Vec(vector_size=12, min_count=least_count), corpus).warnings
    assert cause in warning and warning in caplog.text


def test_more_training_on_unknown_words_names_the_way_to_add_them():
    quality(model := Word2Vec(**SMALL))
    found = quality(model, [["the", "of"] + [f"new{n}" for n in range(23)]] * 20)
    assert found.trained_share == pytest.approx(0.08)
    assert "Only 8% of" in found.warnings[0] and "update=True" in found.warnings[0]


@pytest.mark.parametrize(
    ("corpus", "cause"),
    [(TEXTS, "need more epochs= than 1"), ([text[:4] for text in TEXTS] * 3, "about 4 words each")],
    ids=["few epochs", "short documents"],
)
def test_documents_that_do_not_find_themselves_are_told_with_the_cause(corpus, cause):
    found = quality(Doc2Vec(epochs=1, **SMALL), corpus)
    assert found.self_retrieval < 0.5 and cause in found.warnings[0]


def test_a_document_with_only_a_shared_tag_finds_that():
    documents = [
        TaggedDocument([f"{n % 3}-{word}" for word in text], [f"topic {n % 3}"])
        for n, text in enumerate(TEXTS)
    ]
    assert quality(Doc2Vec(dm=0, epochs=10, **SMALL), documents).self_retrieval > 0.9
