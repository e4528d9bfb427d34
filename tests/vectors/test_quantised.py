"""fastText's `.ftz` files, against the answers that fastText 0.9.2 gave for them (see quantised/make.py)."""

import gzip
import json
from pathlib import Path

import numpy as np
import pytest
from gensim.models import KeyedVectors

from fullbore.core import FullboreError, convert, open_vectors

FOLDER = Path(__file__).with_name("quantised")
ANSWERS = json.loads((FOLDER / "answers.json").read_text("utf-8"))


def assert_fasttexts_answers(vectors, name):
    expected = {word: np.array(numbers.split(), float) for word, numbers in ANSWERS[name].items()}
    known = [word for word in expected if word in vectors]
    assert not any(expected[word].any() for word in expected.keys() - known)  # fastText answers with zeros
    for copies in (1, 300):  # one at a time, and natively
        found = vectors.get_vectors(known * copies)
        np.testing.assert_allclose(found, [expected[word] for word in known] * copies, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("name", ANSWERS)
def test_known_and_unknown_words_have_fasttexts_vectors(read, name, pack):
    assert_fasttexts_answers(read(pack((FOLDER / f"{name}.ftz").read_bytes())), name)


def test_the_sample_of_version_2_still_opens():
    assert_fasttexts_answers(open_vectors(FOLDER.with_name("version-2.fbv")), "pruned")


@pytest.mark.parametrize(("name", "version"), [("whole", 1), ("pruned", 2)])
def test_only_pruned_ngrams_need_the_newer_format(name, version, tmp_path):
    first = convert(FOLDER / f"{name}.ftz", tmp_path / "first")
    assert first.read_bytes()[8] == convert(first, tmp_path / "second").read_bytes()[8] == version


def test_gensim_is_not_given_pruned_ngrams_which_it_would_misread(caplog):
    real = open_vectors(FOLDER / "pruned.ftz").to_gensim()
    assert type(real) is KeyedVectors
    assert "known words only" in caplog.text


def test_a_quantised_model_cut_anywhere_is_refused_with_its_byte(read):
    content = (FOLDER / "pruned.ftz").read_bytes()
    for length in [*range(100, len(content), 397), len(content) - 1]:
        with pytest.raises(FullboreError, match=f"truncated: it ends at byte {length:,},"):
            read(content[:length])
