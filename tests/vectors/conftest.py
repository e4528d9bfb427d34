import pytest
from embedding_models import train

from fullbore.core import open_vectors


@pytest.fixture(scope="session")
def word2vec():
    return train("Word2Vec", hs=1)


@pytest.fixture(scope="session")
def doc2vec():
    return train("Doc2Vec")


@pytest.fixture(scope="session")
def fasttext():
    return train("FastText", min_n=1, max_n=5, bucket=997)


@pytest.fixture
def read(tmp_path):
    """Opens the given content as a model."""

    def read(content, **options):
        path = tmp_path / "model [é].bin"  # the name says nothing of the format
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return open_vectors(path, **options)

    return read
