"""gensim's own tests, read from its installed package and run under `patch_gensim()`.

pytest tests/patching/gensim_suite -m ""      all of them; without -m, the quick ones
"""

from pathlib import Path

import pytest

from fullbore import patch_gensim
from fullbore.core.patching import epochs

QUICK = {
    *(f"doc2vec.test_{name}" for name in ("dbow_hs", "dmm_neg", "dmm_neg_fromfile", "mixed_tag_types")),
    *(
        f"fasttext.test_{name}"
        for name in ("sg_neg", "online_learning", "load_fasttext_format", "persistence")
    ),
    *(f"word2vec.test_{name}" for name in ("cbow_neg", "sg_neg_online", "training_from_file", "locking")),
    *(f"word2vec.test_{name}" for name in ("compute_training_loss", "max_final_vocab", "lambda_rule")),
    "keyedvectors.test_most_similar_restrict_vocab",
}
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
