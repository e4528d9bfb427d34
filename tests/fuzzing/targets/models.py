"""Every model format that is one file."""

import gzip
import pickle
from pathlib import Path

from embedding_models import train
from gensim.models.fasttext import save_facebook_model

from fullbore.core import convert, open_vectors


def seeds(folder):
    fasttext, doc2vec = train("FastText", bucket=7, vector_size=2), train("Doc2Vec", vector_size=2)
    save_facebook_model(fasttext, str(folder / "facebook"))
    fasttext.wv.save_word2vec_format(folder / "binary", binary=True)
    fasttext.wv.save(str(folder / "keyed"))
    doc2vec.save(str(folder / "whole"))
    convert(fasttext, folder / "mapped")
    files = [path.read_bytes() for path in sorted(folder.iterdir())]
    files.append((Path(__file__).parents[2] / "vectors" / "quantised" / "pruned.ftz").read_bytes())
    return [*files, pickle.dumps(doc2vec.wv, 2), gzip.compress(files[0], mtime=0)]


def read(path):
    vectors = open_vectors(path, workers=1)
    keys = list(vectors)
    assert len(keys) == len(vectors.vectors)
    if keys:
        vectors.most_similar(vectors.vectors[0], topn=3)
        # Enough for the native loop. A damaged index may lose a key.
        vectors.get_vectors([key for key in [keys[-1], "unheard-of"] if key in vectors] * 8192, workers=1)
