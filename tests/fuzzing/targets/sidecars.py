"""The arrays beside a gensim save."""

import gzip
import io

import numpy as np
from embedding_models import train

from fullbore.core import open_vectors

_saves = []


def seeds(folder):
    vectors = train("Word2Vec", vector_size=2).wv
    vectors.save(str(folder / "model"), separately=["vectors"])
    _saves.append(folder / "model")
    np.savez_compressed(archive := io.BytesIO(), val=vectors.vectors)
    plain = (folder / "model.vectors.npy").read_bytes()
    return [plain, plain, gzip.compress(plain, mtime=0), archive.getvalue()]


def read(path):
    model, content = _saves[-1], path.read_bytes()
    for old in model.parent.glob("*.np?"):
        old.unlink()
    model.with_name(f"model.vectors.{'npz' if content.startswith(b'PK') else 'npy'}").write_bytes(content)
    vectors = open_vectors(model, workers=1)
    assert len(list(vectors)) == len(vectors.vectors)
