"""Every model in gensim's own test data, against gensim's reading of it."""

import contextlib
import re
from pathlib import Path

import numpy as np
import pytest
from embedding_models import UNKNOWN, assert_same_vectors
from gensim.models.fasttext import FastTextKeyedVectors, KeyedVectors, load_facebook_vectors
from gensim.test.utils import datapath
from gensim.utils import SaveLoad

from fullbore.core import FullboreError, convert, open_vectors
from fullbore.core.vectors.gensim_loading import load_gensim

DATA = Path(datapath(""))
NAMES = sorted(str(path.relative_to(DATA)) for path in DATA.rglob("*") if path.is_file())
SAVE = r"(?!.*(\.npy|\.bin|\.vec|load_test)).*([wd]2v|2vec|fasttext|ft_|hash-true|tag_doc|keyedvectors).*"
SAVES = [name for name in NAMES if re.fullmatch(SAVE, name)]
FACEBOOK = [name for name in NAMES if re.fullmatch(r"(.*fasttext.*|crime.*|toy.*)\.bin", name)]
BINARY = ["euclidean_vectors.bin", "high_precision.kv.bin", "poincare_vectors.bin"]
TEXT = [name for name in NAMES if re.search(r"\.vec$|cbow1_|kv\.txt|modeldata|glove|pre_kv_c", name)]


def gensims(name):
    """What gensim reads from a file, or None if it cannot."""
    path = datapath(name)
    with contextlib.suppress(
        AttributeError, TypeError, ImportError, NotImplementedError, UnicodeError, EOFError
    ):
        if name in FACEBOOK:
            return load_facebook_vectors(path)
        if name in BINARY + TEXT:
            return KeyedVectors.load_word2vec_format(path, binary=name in BINARY, no_header="glove" in name)
        model = SaveLoad.load(path)
        return getattr(model, "wv", model)
    return None


def test_every_file_that_gensim_reads_gives_the_same_keys_and_vectors():
    read = {
        name: theirs for name in {*SAVES, *FACEBOOK, *BINARY, *TEXT} if (theirs := gensims(name)) is not None
    }
    assert len(read) >= 36
    for name, theirs in read.items():
        ours = open_vectors(datapath(name))
        assert_same_vectors(ours, theirs)
        assert ours.get_vecattr(ours.index_to_key[-1], "count") == theirs.get_vecattr(len(ours) - 1, "count")
        if isinstance(theirs, FastTextKeyedVectors) and len(theirs.vectors_ngrams) == theirs.bucket:
            assert np.array_equal(ours[UNKNOWN], theirs[UNKNOWN]), name


def test_every_save_that_gensim_reads_is_restored_whole_through_the_allow_list():
    for name in SAVES:
        if "pre_kv_c" not in name and (theirs := gensims(name)) is not None:
            model = load_gensim(datapath(name))
            assert_same_vectors(getattr(model, "wv", model), theirs)


def test_a_real_classifier_gives_the_vectors_that_fasttext_wrote_beside_it():
    ours = open_vectors(datapath("pang_lee_polarity_fasttext.bin"))
    theirs = KeyedVectors.load_word2vec_format(datapath("pang_lee_polarity_fasttext.vec"), encoding="latin-1")
    np.testing.assert_allclose(ours.vectors, theirs.vectors, rtol=1e-4)


def test_keys_in_another_encoding_are_read_when_it_is_named():
    path = datapath("cp852_fasttext.bin")
    assert_same_vectors(open_vectors(path, encoding="cp852"), load_facebook_vectors(path, encoding="cp852"))


@pytest.mark.parametrize("name", ["d2v_1.0.0.mdl", "d2v_3.4.0.mdl"])
def test_doc2vec_saves_too_old_for_gensim_give_their_words_and_documents(name):
    vectors = open_vectors(DATA / "old_d2v_models" / name)
    assert (vectors.vectors.shape, vectors.dv.vectors.shape) == (
        (3, 4),
        (2, 4),
    )  # as gensim 3's tests have it


def test_a_gensim_3_doc2vec_is_restored_with_its_documents_and_infers():
    path = DATA / "old_d2v_models" / "d2v_3.4.0.mdl"
    model = load_gensim(path)
    assert_same_vectors(model.dv, open_vectors(path).dv)
    assert len(model.dv.most_similar([model.infer_vector(model.wv.index_to_key)])) == 2


def test_fasttext_saves_with_the_old_hash_keep_their_known_words_and_say_so():
    vectors = open_vectors(datapath("ft_kv_3.6.0.model.gz"))
    assert len(vectors) and "no such word" not in vectors
    assert "in an old form" in vectors.warnings[0]


def test_a_save_too_old_to_restore_converts_to_keyed_vectors(tmp_path, caplog):
    source = datapath("ft_model_2.3.0")
    assert_same_vectors(
        KeyedVectors.load(str(convert(source, tmp_path / "out", to="gensim"))), open_vectors(source)
    )
    assert "Only its word vectors" in caplog.text


@pytest.mark.parametrize(
    "name", ["lda_3_0_1_model", "lee.cor", "testcorpus.mm", "wordsim353.tsv", "simlex999.txt"]
)
def test_files_that_are_no_embedding_model_are_refused(name):
    with pytest.raises(FullboreError):
        open_vectors(datapath(name))
