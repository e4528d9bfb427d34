import gc

import pytest
from gensim.models import Doc2Vec
from gensim.models.doc2vec import TaggedDocument

from fullbore.core import FullboreError, job, run


def test_documents_in_memory_train_in_a_real_run_and_keep_their_tags(tmp_path):
    documents = (TaggedDocument(["some", "words", f"w{n % 5}"] * 9, [f"{n:03}"]) for n in range(200))
    spec = job("doc2vec", documents, dm=0, vector_size=8, epochs=3, workers=2, output=tmp_path / "model")
    gc.collect()
    result = run(spec)
    assert (result.status, result.items, result.item_unit) == ("finished", 3 * 200 * 27, "words")
    assert (result.audit.expected, result.audit.missed, result.audit.repeated) == (3 * 200, 0, 0)
    assert result.details["engine"] == "numba"
    assert "training" in result.phases
    model = Doc2Vec.load(str(tmp_path / "model"))
    assert (type(model), model.dm, model.dv.vectors.shape) == (Doc2Vec, False, (200, 8))
    assert model.dv.index_to_key == [f"{n:03}" for n in range(200)]


def test_a_table_gives_its_tags_and_dm_mean_takes_effect(tmp_path):
    (tmp_path / "t.csv").write_text("id,topic,body\n007,x,a b\nNA,x,b a\n")
    options = {"text_column": "body", "tag_columns": ["id", "topic"], "min_count": 1, "dm_mean": 0}
    job("doc2vec", tmp_path / "t.csv", output=tmp_path / "m", **options).execute(workers=1, scratch=tmp_path)
    model = Doc2Vec.load(str(tmp_path / "m"))
    assert (model.dv.index_to_key, model.cbow_mean) == (["007", "x", "NA"], 0)


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ({"dm": 2}, "dm"),
        ({"engine": "corpus-file", "tag_columns": ["id", "topic"]}, "engine"),
        ({"dm_mean": 1, "cbow_mean": 0}, "dm_mean"),
        ({"dm_concat": 1, "window": 6000}, "window"),
        ({"dm": 0, "evaluate": True}, "dbow_words"),
    ],
)
def test_an_impossible_mode_is_refused(options, field):
    with pytest.raises(FullboreError) as refusal:
        job("doc2vec", [["a"]], **options).check()
    assert refusal.value.field == field
