"""The allow-list. Each pickle here is harmless: at worst it would make a file in the test's own folder."""

import copy
import os
import pickle
import zlib
from collections import defaultdict, deque

import numpy as np
import pytest
from embedding_models import assert_same_vectors
from gensim.models import KeyedVectors, Word2Vec
from gensim.models.callbacks import CallbackAny2Vec

from fullbore.core import FullboreError, convert, open_vectors
from fullbore.core.vectors.gensim_loading import load_gensim
from fullbore.core.vectors.sidecars import read_save


class Call:
    def __init__(self, *reduced):
        self.reduced = reduced

    def __reduce__(self):
        return self.reduced


def keyed_vectors(**fields):
    vectors = KeyedVectors(2)
    vectors.add_vectors(["a", "b"], [[1, 2], [3, 4]])
    vars(vectors).update(fields)
    return vectors


def assert_refused(folder, content, message="is refused"):
    path = folder / "model"
    path.write_bytes(content if isinstance(content, bytes) else pickle.dumps(content, 4))
    before = set(folder.iterdir())
    for reader in (open_vectors, load_gensim, lambda path: convert(path, folder / "out", to="gensim")):
        with pytest.raises(FullboreError, match=message):
            reader(path)
    assert set(folder.iterdir()) == before


@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_a_pickle_that_names_other_code_is_refused_unrun(tmp_path, protocol):
    assert_refused(
        tmp_path, pickle.dumps(Call(os.mkdir, (str(tmp_path / "ran"),)), protocol), "names '.*mkdir'"
    )


@pytest.mark.parametrize(
    "value",
    [
        lambda name: Call(np.memmap, (name, "u1", "w+", 0, 1)),
        lambda name: np.memmap,
        lambda name: Word2Vec,
        lambda name: Call(Word2Vec, (None, name)),
        lambda name: Call(np.random.RandomState().__reduce__()[0], (name, np.memmap)),
        lambda name: Call(np.random.RandomState, (), ("MT19937", np.zeros(624, "u4"), 625)),
        lambda name: Call(np.ndarray, (1, "O", bytes(8))),
        lambda name: Call(np.dtype, ("O8", False, True), (3, "|", None, None, None, -1, -1, 0)),
        lambda name: Call(np.ndarray, ((0,), "b"), (1, (2,), np.dtype("O"), False, [None])),
    ],
    ids=range(9),
)
def test_an_allowed_name_is_refused_in_any_other_use_than_gensims(tmp_path, value):
    assert_refused(tmp_path, keyed_vectors(extra=value(str(tmp_path / "made"))))


def test_a_pickle_cannot_change_a_class(tmp_path):
    content = b"\x80\x02cgensim.models.keyedvectors\nKeyedVectors\nN}X\x01\x00\x00\x00xK\x01s\x86b."
    assert_refused(tmp_path, content, "damaged")
    assert not hasattr(KeyedVectors, "x")


@pytest.mark.parametrize("nested", [False, True])
@pytest.mark.parametrize(
    "fields",
    [
        {"__numpys": ["/../other"]},
        {"__numpys": "vectors"},
        {"__recursive_saveloads": ["../x"]},
        {"__scipys": ["x"]},
    ],
)
def test_a_save_names_no_file_but_its_own_arrays_at_any_depth(tmp_path, fields, nested):
    vectors = keyed_vectors(**fields)
    assert_refused(
        tmp_path, keyed_vectors(inner=vectors, __recursive_saveloads=["inner"]) if nested else vectors
    )


def test_a_part_is_checked_although_the_save_does_not_list_it(tmp_path):
    assert_refused(tmp_path, keyed_vectors(dv=keyed_vectors(__scipys=["x"])))


def test_a_later_piece_of_state_does_not_hide_an_earlier_one(tmp_path):
    empty_state = pickle.EMPTY_DICT + pickle.BUILD + pickle.STOP
    assert_refused(tmp_path, pickle.dumps(keyed_vectors(__scipys=["x"]), 2)[:-1] + empty_state)


def test_a_model_that_was_loaded_and_pickled_whole_needs_no_other_file(word2vec, tmp_path):
    word2vec.save(str(tmp_path / "first"), sep_limit=100)
    (tmp_path / "second").write_bytes(pickle.dumps(Word2Vec.load(str(tmp_path / "first"))))
    assert_same_vectors(open_vectors(tmp_path / "second"), word2vec.wv)


def test_an_array_file_that_holds_a_pickle_is_refused(tmp_path):
    np.save(tmp_path / "model.vectors.npy", np.array([Call(os.mkdir, (str(tmp_path / "ran"),))]))
    assert_refused(tmp_path, keyed_vectors(vectors=None, __numpys=["vectors"]))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (pickle.dumps({"a": [1.0]}), "not of a gensim model"),
        (pickle.dumps(keyed_vectors())[:200], "truncated.*byte 200"),
        (b"\x80\x04\xfe" + bytes(50), "damaged at or before byte"),
        (keyed_vectors(index_to_key=["a"]), "1 key.*2 rows"),
        (keyed_vectors(vectors=None, __numpys=["vectors"]), "needs model.vectors.npy"),
    ],
    ids=range(5),
)
def test_a_damaged_save_is_refused(tmp_path, content, message):
    assert_refused(tmp_path, content, message)


def test_a_truncated_array_file_is_refused_with_its_byte(tmp_path):
    np.save(array := tmp_path / "model.vectors.npy", np.ones((2, 2), "f4"))
    os.truncate(array, 140)
    assert_refused(
        tmp_path, keyed_vectors(vectors=None, __numpys=["vectors"]), "ends at byte 140 instead of 144"
    )


@pytest.mark.parametrize("name", ["model", "model.gz", "model.bz2"])
@pytest.mark.parametrize(("protocol", "sep_limit"), [(2, 10**9), (4, 100), (5, 10**9)])
def test_gensims_ways_of_saving_all_pass(fasttext, tmp_path, name, protocol, sep_limit):
    fasttext.save(str(tmp_path / name), pickle_protocol=protocol, sep_limit=sep_limit)
    assert_same_vectors(open_vectors(tmp_path / name), fasttext.wv)
    assert_same_vectors(load_gensim(tmp_path / name).wv, fasttext.wv)


def test_a_model_that_was_mapped_and_saved_again_passes(word2vec, tmp_path):
    word2vec.save(str(tmp_path / "first"), sep_limit=100)
    Word2Vec.load(str(tmp_path / "first"), mmap="r").save(str(tmp_path / "second"))
    assert b"memmap" in (tmp_path / "second").read_bytes()
    assert_same_vectors(open_vectors(tmp_path / "second"), word2vec.wv)


def test_a_restored_model_infers_as_gensims_own_load_does(doc2vec, tmp_path):
    doc2vec.save(path := str(tmp_path / "model"), sep_limit=100)
    ours, theirs = load_gensim(path), type(doc2vec).load(path)
    assert type(ours) is type(theirs)
    assert np.array_equal(
        ours.infer_vector(["word1", "café"] * 20), theirs.infer_vector(["word1", "café"] * 20)
    )


def test_the_spare_row_of_a_repeated_key_is_left_out(tmp_path):
    (tmp_path / "text").write_text("3 2\na 1 2\na 3 4\nb 5 6\n")
    KeyedVectors.load_word2vec_format(tmp_path / "text").save(str(tmp_path / "model"))
    vectors = open_vectors(tmp_path / "model")
    assert (vectors.index_to_key, vectors.vectors.tolist()) == (["a", "b"], [[1, 2], [5, 6]])


@pytest.mark.parametrize("protocol", [2, 5])
def test_a_save_that_holds_callbacks_and_a_hash_function_opens_and_runs_neither(fasttext, tmp_path, protocol):
    model = copy.copy(fasttext)
    logger = CallbackAny2Vec()
    logger.model, logger.losses, logger.folder = model, defaultdict(list, a=[1.5]), tmp_path
    logger.recent, logger.trap = deque([1]), Call(os.mkdir, (str(tmp_path / "ran"),))
    model.callbacks, model.hashfxn = [logger], zlib.crc32
    (path := tmp_path / "model").write_bytes(pickle.dumps(model, protocol))
    assert_same_vectors(open_vectors(path), fasttext.wv)
    restored = load_gensim(path)
    assert (restored.callbacks, restored.hashfxn) == ((), hash)
    with pytest.raises(FullboreError, match="is refused"):
        read_save(path, strict=True)
    assert not (tmp_path / "ran").exists()


def test_a_callback_excuses_no_code_elsewhere_in_the_save(tmp_path):
    trap = Call(os.mkdir, (str(tmp_path / "ran"),))
    assert_refused(tmp_path, keyed_vectors(callbacks=[CallbackAny2Vec()], extra={"deep": [trap]}))
