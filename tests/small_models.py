"""Small gensim models, and a little real text to train them on."""

import itertools

import pytest
from gensim.models import Doc2Vec, FastText, Word2Vec
from gensim.models.doc2vec import TaggedDocument
from gensim.test.utils import datapath

with open(datapath("lee_background.cor")) as file:
    SENTENCES = [line.split() for line in itertools.islice(file, 40)]
WORDS = sum(map(len, SENTENCES))
DOCUMENTS = [TaggedDocument(words, [f"doc {n}"]) for n, words in enumerate(SENTENCES)]
SMALL = {"vector_size": 12, "min_count": 2, "epochs": 2, "workers": 1}
MODELS = {
    "word2vec": lambda **options: Word2Vec(**SMALL | options),
    "doc2vec": lambda **options: Doc2Vec(**SMALL | options),
    "fasttext": lambda **options: FastText(**SMALL | {"bucket": 500} | options),
}

each_model = pytest.mark.parametrize("kind", MODELS)
each_engine = pytest.mark.parametrize("engine", ["numba", "corpus-file", "iterable"])
