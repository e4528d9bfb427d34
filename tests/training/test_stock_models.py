"""Whatever trained it, a model is gensim's own."""

import subprocess
import sys

from gensim.models import Doc2Vec, FastText, Word2Vec

from fullbore.core import job, train

SENTENCES = [[f"word{(line * place) % 13}" for place in range(9)] for line in range(30)]
JOBS = [
    ("word2vec", {"sg": 1}),
    ("word2vec", {"hs": 1, "negative": 0}),
    ("doc2vec", {"dm": 0}),
    ("doc2vec", {"dm_concat": 1}),
    ("fasttext", {"bucket": 99}),
]
WITHOUT_FULLBORE = """
import sys
sys.modules["fullbore"] = sys.modules["numba"] = None
import numpy as np
from gensim.models.doc2vec import TaggedDocument
from gensim.utils import SaveLoad

words = ["word1", "word2", "word3"] * 5
for path in sys.argv[1:]:
    model = SaveLoad.load(path)
    learner = getattr(model, "dv", model.wv)
    before = learner.vectors.copy()
    assert model.wv.most_similar("word1")[0][0] in model.wv.key_to_index
    if hasattr(model, "dv"):
        assert np.isfinite(model.infer_vector(words)).all()
    model.train([TaggedDocument(words, [0]) if hasattr(model, "dv") else words], total_examples=1, epochs=2)
    assert 0 < np.abs(learner.vectors - before).max() < 1
    if not hasattr(model, "dv"):
        model.build_vocab([["new"] * 9 + words], update=True)
        model.train([["new"] * 9 + words], total_examples=1, epochs=1)
    print(type(model).__name__, model.train_count)
"""


def test_saved_models_load_answer_infer_and_train_further_without_fullbore(tmp_path):
    paths = [tmp_path / f"model{number}" for number in range(len(JOBS))]
    for (kind, options), path in zip(JOBS, paths, strict=True):
        spec = job(kind, SENTENCES, engine="numba", vector_size=7, sample=0, output=path, **options)
        spec.execute(workers=2, scratch=tmp_path)
    printed = subprocess.check_output([sys.executable, "-c", WITHOUT_FULLBORE, *paths], text=True)
    assert printed.splitlines() == ["Word2Vec 3", "Word2Vec 3", "Doc2Vec 2", "Doc2Vec 2", "FastText 3"]


def test_the_numba_engine_leaves_the_fields_and_arrays_that_gensim_leaves():
    def outline(thing):
        arrays = {name: value for name, value in vars(thing).items() if hasattr(value, "flags")}
        return vars(thing).keys(), {n: (a.shape, a.dtype, a.flags.c_contiguous) for n, a in arrays.items()}

    for kind, options in ((Word2Vec, {"hs": 1}), (Doc2Vec, {"dm_concat": 1}), (FastText, {"bucket": 99})):
        ours, stock = kind(vector_size=7, **options), kind(vector_size=7, **options)
        train(ours, SENTENCES, engine="numba")
        train(stock, SENTENCES, engine="iterable")
        assert (outline(ours), outline(ours.wv)) == (outline(stock), outline(stock.wv))
