import os
import pickle
import sys

import numpy as np
import pytest
from gensim.models.fasttext import FastTextKeyedVectors

from fullbore.core import FullboreError, convert, job, run

WORDS, WIDTH = 8000, 2000
MATRIX_BYTES = WORDS * WIDTH * 4


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """A FastText model as gensim saves it, and as `--to gensim` does."""
    folder = tmp_path_factory.mktemp("models")
    vectors = FastTextKeyedVectors(WIDTH, 6, 6, 10)
    vectors.index_to_key = [f"w{row}" for row in range(WORDS)]
    vectors.key_to_index = {key: row for row, key in enumerate(vectors.index_to_key)}
    vectors.vectors_vocab, vectors.vectors_ngrams = np.ones((WORDS, WIDTH), "f4"), np.ones((10, WIDTH), "f4")
    vectors.save(str(folder / "stock"))
    convert(folder / "stock", folder / "fast", to="gensim")
    return folder


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells shared pages from private ones")
@pytest.mark.parametrize(
    ("name", "method", "copies"),
    [("stock", "mapped", 0), ("stock", "gensim-mmap", 1), ("fast", "gensim-mmap", 0)],
)
def test_word_vectors_are_really_shared_except_by_gensims_own_save(folder, name, method, copies):
    result = run(job("load", folder / name, method=method, workers=2, queries=5))
    details = result.details
    assert (result.status, result.items) == ("finished", 5)
    assert round(details["private_model_bytes"] / MATRIX_BYTES) == copies
    assert details["one_more_process_bytes"] > details["private_model_bytes"]
    assert (details["all_processes_bytes"] > 2 * MATRIX_BYTES) == bool(copies)
    assert 0 < details["open_s"] < details["first_lookup_s"] < details["first_search_s"]
    assert any(finding.action == {"method": "mapped"} for finding in result.findings) == bool(copies)


def test_gensim_opens_text_and_its_own_failure_is_named(tmp_path):
    (path := tmp_path / "glove").write_text("a 1 2\nb 3 4\n")
    assert run(job("load", path, method="gensim", workers=1, queries=3)).items == 3
    path.write_text("a 1 2\nNew York 3 4\n")
    assert "gensim cannot open" in run(job("load", path, method="gensim", workers=1)).error


@pytest.mark.parametrize("method", ["mapped", "gensim", "gensim-mmap"])
def test_no_method_runs_what_a_pickle_names(tmp_path, method):
    class Harmless:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (path := tmp_path / "model").write_bytes(pickle.dumps(Harmless()))
    result = run(job("load", path, method=method, workers=1))
    assert (result.error_cause, (tmp_path / "ran").exists()) == ("bad-input", False)


def test_a_method_that_cannot_open_the_format_is_refused_before_the_run(tmp_path):
    (path := tmp_path / "glove").write_text("a 1 2\n")
    for model, method in [(path, "gensim-mmap"), (convert(path, tmp_path / "mapped"), "gensim")]:
        with pytest.raises(FullboreError) as refusal:
            job("load", model, method=method).check()
        assert refusal.value.field == "method"
