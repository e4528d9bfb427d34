"""gensim's own tests, read from its installed package and run under `patch_gensim()`.

pytest tests/patching/gensim_suite -m ""      all of them; without -m, the quick ones
"""

from pathlib import Path

import pytest

from fullbore import patch_gensim
from fullbore.core.patching import epochs

QUICK = set()
# The tests that fail under the patch, and why.
EXCEPTIONS = {}


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.parent == Path(__file__).parent:
            name = f"{item.path.stem.removeprefix('test_')}.{item.name}"
            if name not in QUICK:
                item.add_marker(pytest.mark.slow)
            if name in EXCEPTIONS:
                item.add_marker(pytest.mark.xfail(reason=EXCEPTIONS[name]))


@pytest.fixture(autouse=True, scope="module")
def patched():
    with patch_gensim():
        yield


@pytest.fixture(autouse=True)
def nothing_falls_back(monkeypatch, tmp_path):
    """A model that the engine refuses is trained by gensim, and would pass without showing anything."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(epochs, "_reasons_told", reasons := set())
    yield
    assert reasons <= {epochs._BRIEF}
