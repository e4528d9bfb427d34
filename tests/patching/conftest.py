import pytest

from fullbore import patch_gensim
from fullbore.core.patching import epochs


@pytest.fixture
def patched(monkeypatch):
    monkeypatch.setattr(epochs, "_reasons_told", set())
    with patch_gensim():
        yield
