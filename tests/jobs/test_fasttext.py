import numpy as np
import pytest
from gensim.models import FastText
from gensim.models.fasttext import FastTextKeyedVectors

from fullbore.core import FullboreError, job, train

SENTENCES = [["walking", "talking", "walked", "talked"]] * 50


def test_stock_gensim_maps_the_saved_model_and_recomputes_nothing(tmp_path, monkeypatch):
    spec = job("fasttext", SENTENCES, bucket=300, vector_size=8, min_n=2, sample=0, output=tmp_path / "model")
    spec.execute(workers=1, scratch=tmp_path)
    with monkeypatch.context() as patch:
        patch.delattr(FastTextKeyedVectors, "adjust_vectors")
        patch.delattr(FastTextKeyedVectors, "recalc_char_ngram_buckets")
        mapped = FastText.load(spec.output, mmap="r").wv
    assert mapped.vectors.filename is not None
    assert (mapped.min_n, mapped["stalking"].shape) == (2, (8,))

    model = FastText.load(spec.output)
    model.wv.adjust_vectors()
    np.testing.assert_array_equal(mapped.vectors, model.wv.vectors)
    train(model, SENTENCES)
    assert (mapped.vectors != model.wv.vectors).any()


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ({"min_n": 7}, "max_n"),
        ({"word_ngrams": 2}, "word_ngrams"),
        ({"bucket": 4 * 10**9, "vector_size": 10**4}, "bucket"),
        ({"output": "model.gz"}, "output"),
    ],
)
def test_an_impossible_model_is_refused(options, field):
    with pytest.raises(FullboreError) as refusal:
        job("fasttext", SENTENCES, **options).check()
    assert refusal.value.field == field
