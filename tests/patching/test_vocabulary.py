"""Under the patch, a model that is built or loaded is the very one that stock gensim makes."""

import gzip
import pickle
import subprocess
import sys

import gensim
import numpy as np
import pytest
from gensim.models import Doc2Vec, FastText, Word2Vec, fasttext
from gensim.models.doc2vec import TaggedDocument
from gensim.test.utils import datapath
from gensim.utils import RULE_DEFAULT, RULE_DISCARD, RULE_KEEP
from hypothesis import given
from hypothesis import strategies as st
from small_models import DOCUMENTS, MODELS, SENTENCES, each_model

from fullbore import patch_gensim, unpatch_gensim
from fullbore.core.patching import reading
from fullbore.core.training import subwords


def state(value):
    """All that a model holds, in order and with its types, but for the dates of its events."""
    if isinstance(value, np.ndarray):
        return (
            str(value.dtype),
            value.shape,
            list(map(state, value)) if value.dtype == object else value.tobytes(),
        )
    if isinstance(value, gensim.utils.SaveLoad):
        return {name: state(part) for name, part in vars(value).items() if name != "lifecycle_events"}
    if isinstance(value, dict):
        return type(value), [(key, state(part)) for key, part in value.items()]
    if isinstance(value, list | tuple):
        return list(map(state, value))
    return state(value.get_state()) if isinstance(value, np.random.RandomState) else (type(value), value)


def assert_as_stock(make):
    expected = state(make())
    with patch_gensim():
        assert state(make()) == expected


def by_length(word, count, min_count):
    return {1: RULE_DISCARD, 9: RULE_KEEP}.get(len(word), RULE_DEFAULT)


@each_model
@pytest.mark.parametrize(
    ("settings", "options"),
    [
        ({}, {}),
        ({"hs": 1, "negative": 0, "sample": 0, "sorted_vocab": 0}, {"keep_raw_vocab": True}),
        ({"max_final_vocab": 200, "ns_exponent": -0.5}, {"trim_rule": by_length}),
        ({"max_vocab_size": 500}, {"min_count": 1, "sample": 7}),
        ({"min_count": 10**6}, {}),
    ],
)
def test_a_vocabulary_and_its_update_are_gensims(kind, settings, options):
    text = DOCUMENTS if kind == "doc2vec" else SENTENCES

    def build():
        model = MODELS[kind](**settings)
        model.build_vocab(iter(text[:15]), **options)
        first = state(model)
        if len(model.wv):
            model.build_vocab(text[10:30], update=True, **options)
        return first, model

    assert_as_stock(build)


@pytest.mark.parametrize(
    "make",
    [
        lambda: (Word2Vec(min_count=1), ["plain", "strings"]),
        lambda: (Word2Vec(min_count=1), [[("a", 1), b"b", None], np.array(["c", "c"]), ()]),
        lambda: (Word2Vec(), []),
        lambda: (Doc2Vec(dm_concat=1, min_count=1), [TaggedDocument(["a"], [4, "x"])] * 2),
        lambda: (FastText(min_count=1, bucket=50, min_n=1), [["é", "日本語", ""]] * 2),
        lambda: (FastText(min_count=1, bucket=0), SENTENCES[:2]),
    ],
)
def test_odd_corpora_are_counted_and_reported_as_by_gensim(make):
    def build():
        model, text = make()
        totals, report = model.scan_vocab(text), model.prepare_vocab(keep_raw_vocab=True)
        model.prepare_weights()
        return model, totals, report, model.estimate_memory()

    assert_as_stock(build)


@pytest.mark.parametrize("kind", ["word2vec", "doc2vec"])
@pytest.mark.parametrize(
    ("content", "is_cached"),
    [
        ("a b\n\n \nc\u00a0a\x1cb\r\nd\re\n" + "b " * 10_001, True),
        ("\ufeffa b\nb a\n", False),
        ("a b\rb a\rc\r", False),
    ],
    ids=["plain", "marked", "CR"],
)
def test_a_large_file_is_split_as_by_gensim(kind, content, is_cached, tmp_path, home, monkeypatch):
    monkeypatch.setattr(reading, "CACHED_FROM_BYTES", 1)
    (path := tmp_path / "text [1].csv").write_bytes(content.encode())

    def build():
        model = MODELS[kind](min_count=1)
        model.build_vocab(corpus_file=str(path))
        return model

    assert_as_stock(build)
    assert any(home.rglob("tokens")) == is_cached


def test_a_file_that_gensim_cannot_decode_raises_its_error(patched, tmp_path, monkeypatch):
    monkeypatch.setattr(reading, "CACHED_FROM_BYTES", 1)
    (tmp_path / "text").write_bytes(b"caf\xe9 au lait\n")
    with pytest.raises(UnicodeDecodeError):
        Word2Vec(corpus_file=str(tmp_path / "text"))


@given(
    st.lists(st.text("a<é日😀", max_size=8), min_size=1, unique=True), st.integers(0, 4), st.integers(1, 12)
)
def test_any_words_get_gensims_ngrams_and_vectors(words, min_n, max_n):
    def build():
        model = FastText(vector_size=2, min_count=1, bucket=97, min_n=min_n, max_n=max_n)
        model.build_vocab([words])
        return model, model.estimate_memory()

    assert_as_stock(build)


def test_fasttext_models_load_to_the_same_bits(tmp_path, monkeypatch):
    monkeypatch.setattr(subwords, "_WORDS_AT_ONCE", 50)
    monkeypatch.setattr(subwords, "_BLOCK_BYTES", 1000)
    MODELS["fasttext"](sentences=SENTENCES[:10]).save(path := str(tmp_path / "model"), sep_limit=0)
    facebook = datapath("non_ascii_fasttext.bin")
    assert_as_stock(
        lambda: [
            FastText.load(path),
            FastText.load(path, mmap="r"),
            fasttext.load_facebook_model(facebook),
            fasttext.load_facebook_vectors(facebook),
        ]
    )
    monkeypatch.setattr(fasttext, "ft_ngram_hashes", None)
    with patch_gensim():
        fasttext.load_facebook_model(facebook)


@each_model
def test_a_saved_model_has_no_trace_of_the_patch(kind, patched, tmp_path):
    model = MODELS[kind](**{"documents": DOCUMENTS} if kind == "doc2vec" else {"sentences": SENTENCES})
    model.save(str(tmp_path / "model.gz"))
    assert b"fullbore" not in gzip.decompress((tmp_path / "model.gz").read_bytes()) + pickle.dumps(model)


def test_unpatching_and_the_end_of_a_block_give_gensim_its_methods_back():
    def methods():
        return [dict(vars(kind)) for kind in (Word2Vec, Doc2Vec, FastText, fasttext.FastTextKeyedVectors)]

    stock = methods()
    with patch_gensim():
        ours = methods()
        with patch_gensim():
            assert methods() == ours != stock
        assert methods() == ours
    assert methods() == stock
    patch_gensim()
    unpatch_gensim()
    unpatch_gensim()
    assert methods() == stock


def test_another_version_of_gensim_is_left_alone(monkeypatch, caplog):
    monkeypatch.setattr(gensim, "__version__", "4.3.3")
    stock = Word2Vec.train
    with patch_gensim():
        assert Word2Vec.train is stock
    assert "gensim 4.3.3 is left as it is" in caplog.text


def test_it_works_before_gensim_is_imported():
    program = (
        "import fullbore; fullbore.patch_gensim()\n"
        "from gensim.models import word2vec\n"
        "word2vec.prep_vectors = word2vec.keep_vocab_item = None\n"
        "word2vec.Word2Vec(min_count=1).build_vocab([['a', 'b']])"
    )
    subprocess.run([sys.executable, "-c", program], check=True)
