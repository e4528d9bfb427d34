import pytest

from fullbore.core.training.native import parts, sharing


@pytest.fixture
def every_worker(monkeypatch):
    """The numba engine would train a tiny model on a tiny corpus with one worker."""
    for module in (parts, sharing):
        monkeypatch.setattr(module, "most_workers", lambda *_: 4096)
    monkeypatch.setattr(sharing, "_START_WORDS", 1e-6)
