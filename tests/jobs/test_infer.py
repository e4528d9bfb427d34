import os
import pickle

import numpy as np
import pytest
from gensim.models import Doc2Vec, Word2Vec
from gensim.models.doc2vec import TaggedDocument

from fullbore.core import FullboreError, infer, job, run, training

DOCUMENTS = [[f"w{(line * place) % 11}" for place in range(line % 7)] for line in range(40)]


@pytest.fixture
def model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "new.txt").write_text("".join(" ".join(words).upper() + "\n" for words in DOCUMENTS))
    tagged = [TaggedDocument(words, [n]) for n, words in enumerate(DOCUMENTS)]
    model = Doc2Vec(tagged, vector_size=5, min_count=1, sample=0, epochs=2, workers=1)
    model.save("model", sep_limit=0)
    return model


def test_a_real_run_writes_a_row_for_each_line_in_order(model):
    result = run(
        job("infer", "model", "new.txt", output="v.npy", lowercase=True, epochs=3, seed=4, workers=2)
    )
    assert (result.status, result.items, result.item_unit) == ("finished", 40, "documents")
    assert (result.audit.missed, result.audit.repeated) == (0, 0)
    np.testing.assert_array_equal(np.load("v.npy"), infer(model, DOCUMENTS, workers=1, epochs=3, seed=4))


def test_documents_in_memory_are_staged(model, tmp_path):
    job("infer", "model", iter(DOCUMENTS), output="v.npy").execute(workers=1, scratch=tmp_path)
    np.testing.assert_array_equal(np.load("v.npy"), infer(model, DOCUMENTS))


def test_an_existing_output_survives_a_failure_and_a_trial(model, tmp_path, tmp_path_factory, monkeypatch):
    (tmp_path / "v.npy").write_text("old")
    spec, before = job("infer", "model", DOCUMENTS, output="v.npy"), sorted(os.listdir())
    scratch = tmp_path_factory.mktemp("scratch")
    spec.for_trial(scratch).execute(workers=1, scratch=scratch)
    monkeypatch.setattr(training, "infer", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        spec.execute(workers=1, scratch=scratch)
    assert ((tmp_path / "v.npy").read_text(), sorted(os.listdir())) == ("old", before)


@pytest.mark.parametrize(
    ("source", "output", "field", "problem"),
    [
        ("gone", "v.npy", "model", "does not exist"),
        ("words.vec", "v.npy", "model", "not a Doc2Vec model"),
        ("word2vec", "v.npy", "model", "holds a Word2Vec"),
        ("model", "model.dv.vectors.npy", "output", "part of the model"),
        ("model", "new.txt", "output", "part of the corpus"),
        ("model", "nowhere/v.npy", "output", "does not exist"),
    ],
)
def test_bad_input_is_refused(model, tmp_path, source, output, field, problem):
    model.wv.save_word2vec_format("words.vec")
    Word2Vec(DOCUMENTS, vector_size=2, epochs=1, workers=1).save("word2vec")
    with pytest.raises(FullboreError, match=problem) as refusal:
        job("infer", source, "new.txt", output=output).execute(workers=1, scratch=tmp_path)
    assert refusal.value.field == field


def test_a_model_cannot_run_code(model, tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, ("made",)

    model.comment = MakesAFolder()
    (tmp_path / "model").write_bytes(pickle.dumps(model, 4))
    with pytest.raises(FullboreError, match="mkdir"):
        job("infer", "model", "new.txt", output="v.npy").execute(workers=1, scratch=tmp_path)
    assert not (tmp_path / "made").exists()
