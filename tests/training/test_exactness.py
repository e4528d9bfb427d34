"""What was trained is counted from the weights, and so owes nothing to the audit or to gensim's reports."""

import bz2
import gzip
import lzma
import mmap
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from gensim.models import Doc2Vec, FastText, Word2Vec
from gensim.models.doc2vec import TaggedDocument
from hypothesis import given
from hypothesis import strategies as st

from fullbore.core import Corpus, FullboreError, train
from fullbore.core.corpus import as_corpus
from fullbore.core.training.chunks import chunk_bounds, lines_of
from fullbore.core.training.native import NumbaEngine, sharing
from fullbore.core.training.vocabulary import ensure_vocabulary

MODES = {"dbow": {"dm": 0}, "dm": {"dm": 1}, "concat": {"dm": 1, "dm_concat": 1}}
RATE = 2.0**-40
COUNTING = {"vector_size": 4, "window": 1, "min_count": 1, "sample": 0, "alpha": RATE, "min_alpha": RATE}

each_mode = pytest.mark.parametrize("mode", MODES)
each_engine = pytest.mark.parametrize("engine", ["numba", "corpus-file", "iterable"])


pytestmark = pytest.mark.usefixtures("every_worker")


@pytest.fixture(autouse=True)
def no_hot_rows(monkeypatch):
    """numba's workers would keep copies of all the rows of so small a model, and scale down their steps."""
    monkeypatch.setattr(sharing, "MOST_COPY_BYTES", 0)


def steps(model, source, **options):
    """Train for an epoch, and return how often each tag, or else each word, was the input of a step.

    Every word predicts one output, which is too large to change, so each step adds the same small amount.
    """
    corpus = as_corpus(source)
    ensure_vocabulary(model, corpus.encoded)
    model.negative, model.hs, model.syn1 = 0, 1, np.ones_like(model.syn1neg)
    for name, dtype in (("code", np.uint8), ("point", np.uint32)):
        model.wv.expandos[name] = [np.zeros(1, dtype)] * len(model.wv)
    owner = getattr(model, "dv", model.wv)
    model.wv.vectors[:] = owner.vectors[:] = 0
    result = train(model, corpus, epochs=1, **options)
    assert (result.audit.missed, result.audit.repeated) == (0, 0)
    # gensim's table of the logistic function has 0.494 at zero, and the line through its steps 0.4925.
    step = RATE * (0.5075 if result.engine == "numba" else 0.506)
    return dict(zip(owner.index_to_key, np.rint(owner.vectors[:, 0] / step).tolist(), strict=True))


def doc2vec(mode="dbow"):
    return Doc2Vec(**MODES[mode], **COUNTING, batch_words=100)


@each_mode
@pytest.mark.parametrize("workers", [1, 2, 4, 8])
@pytest.mark.parametrize("engine", ["numba", "corpus-file"])
def test_equal_documents_each_train_their_own_vector(mode, workers, engine):
    documents = [["one", "two", "three"] * 10] * 100
    assert steps(doc2vec(mode), documents, engine=engine, workers=workers) == dict.fromkeys(range(100), 30)


@each_mode
@each_engine
def test_each_document_is_read_once_when_word_length_drifts(mode, engine):
    documents = [["extraordinarily", "lengthy"] * 10] * 50 + [["a", "b"] * 10] * 50
    assert steps(doc2vec(mode), documents, engine=engine, workers=2) == dict.fromkeys(range(100), 20)


@each_mode
@each_engine
def test_an_empty_document_keeps_its_place_and_is_reported(tmp_path, caplog, mode, engine):
    lengths = [0 if line in (1, 19) else line + 1 for line in range(20)]
    (tmp_path / "c.txt").write_text("".join(f"w{length % 2} " * length + "\n" for length in lengths))
    assert steps(doc2vec(mode), tmp_path / "c.txt", engine=engine, workers=2) == dict(enumerate(lengths))
    assert (
        "2 empty documents cannot be trained, and every tag keeps its place (counting from 0: 1, 19)"
        in caplog.text
    )


SHARING = [
    TaggedDocument(["a", "b"], ["first", "fruit"]),
    TaggedDocument(["a", "b", "c"], ["second", "fruit"]),
    TaggedDocument(["c"], ["third"]),
]


@pytest.mark.parametrize("engine", ["numba", "iterable"])
def test_documents_with_own_and_shared_tags_train_every_vector(engine):
    assert steps(doc2vec(), SHARING, engine=engine, workers=1) == {
        "first": 2,
        "fruit": 5,
        "second": 3,
        "third": 1,
    }


@pytest.mark.parametrize(
    ("documents", "why"),
    [(SHARING, "document 0 has 2"), ([TaggedDocument(["a"], ["same"])] * 3, "3 have the tag 'same'")],
)
def test_corpus_file_names_the_engine_that_can_do_what_it_cannot(documents, why):
    with pytest.raises(FullboreError, match=f"{why}: use numba"):
        train(doc2vec(), documents, engine="corpus-file")


@each_mode
@each_engine
def test_a_tag_order_from_another_corpus_is_kept(mode, engine):
    model = doc2vec(mode)
    model.build_vocab([TaggedDocument(["old", "word"], [f"d{n}"]) for n in range(60)])
    order, words = list(model.dv.index_to_key), list(model.wv.index_to_key)
    documents = [TaggedDocument(["word", "new"] * n, [f"d{n}"]) for n in range(59, 0, -2)]
    assert steps(model, documents, engine=engine, workers=2) == {f"d{n}": n * (n % 2) for n in range(60)}
    assert (model.dv.index_to_key, model.wv.index_to_key) == (order, words)


@each_mode
@each_engine
def test_the_tail_of_a_long_document_trains_under_the_same_tag(mode, engine):
    documents = [["a"], ["a", "b"] * 5000 + ["c", "d"] * 50, ["b", "a"]]
    counted = steps(doc2vec(mode), documents, engine=engine, workers=1)
    assert counted == {0: 1, 1: pytest.approx(10_100, abs=2), 2: 2}  # float32 rounds so long a sum


@each_engine
@pytest.mark.parametrize("workers", [1, 3])
@pytest.mark.parametrize(
    "model_type", [Word2Vec, lambda **options: FastText(max_n=0, **options)], ids=["w2v", "ft"]
)
def test_every_word_is_read_once(model_type, engine, workers, monkeypatch):
    """Two workers that wrote one row at once could lose a step, so no word is in two workers' hands."""
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "benchmarks")
    from lockstep import take_turns

    monkeypatch.setattr(NumbaEngine, "on_threads", take_turns)  # which divides a long sentence anywhere
    lengths = [1, 9_999, 2, 10_000, 0, 12_345, *[200] * 60]
    sentences = [[f"w{line}.{at // 4}" for at in range(length)] for line, length in enumerate(lengths)]
    lines = [words[at : at + 10_000] for words in sentences for at in range(0, len(words), 10_000)]
    lines = sentences if engine == "numba" else lines  # which cuts no line
    neighbours = Counter(word for line in lines for word in line[1:] + line[:-1])
    model = model_type(sg=1, batch_words=50_000, **COUNTING)
    assert steps(model, sentences, engine=engine, workers=workers) == {"w0.0": 0, **neighbours}


@each_engine
def test_counting_and_training_agree_on_what_a_word_is(tmp_path, engine):
    (tmp_path / "c.txt").write_text("a\u00a0b\u3000c\n", encoding="utf-8-sig")
    assert steps(Word2Vec(sg=1, **COUNTING), tmp_path / "c.txt", engine=engine) == {"a": 1, "b": 2, "c": 1}
    words = ["new york", "", "two\nlines"]
    assert steps(Word2Vec(sg=1, **COUNTING), [words], engine=engine) == dict(
        zip(words, [1, 2, 1], strict=True)
    )


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_a_compressed_file_given_as_a_path_trains(tmp_path, suffix, module):
    (tmp_path / f"c.{suffix}").write_bytes(module.compress(b"a b\nc\n"))
    assert steps(doc2vec(), tmp_path / f"c.{suffix}") == {0: 2, 1: 1}


def test_a_generator_is_read_once_and_trains_every_epoch():
    result = train(doc2vec(), (["a"] * length for length in (2, 3)), engine="numba", epochs=3)
    assert (result.words, result.audit.expected, result.audit.missed) == (15, 6, 0)


def test_a_stray_byte_is_named_with_the_option_that_gets_past_it(tmp_path, caplog):
    (tmp_path / "c.txt").write_bytes("naïve words\n".encode() + b"caf\xe9 words\n")
    train(doc2vec(), tmp_path / "c.txt", engine="numba")
    assert "encoding='utf-8+cp1252'" in caplog.text
    mended = Corpus(tmp_path / "c.txt", encoding="utf-8+cp1252")
    assert steps(Word2Vec(sg=1, **COUNTING), mended, engine="numba") == {"words": 2, "naïve": 1, "café": 1}


def test_chunks_are_files_on_disk_where_memory_files_are_missing(monkeypatch, tmp_path):
    monkeypatch.delattr("os.memfd_create", raising=False)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    documents = [[f"w{length}"] * length for length in range(300, 0, -30)]
    assert list(steps(doc2vec(), documents, engine="corpus-file", workers=2).values()) == list(
        range(300, 0, -30)
    )
    assert list(tmp_path.iterdir()) == []


@given(
    st.lists(st.sampled_from([0, 1, 7, 300, 10_000, 10_001, 25_000])),
    st.sampled_from([1, 250, 10_000, 40_000]),
)
def test_chunks_hold_every_line_once_and_never_overfill_gensims_buffer(lengths, words):
    offsets = np.cumsum([0, *lengths])
    found = []
    for start, stop in chunk_bounds(offsets, lambda _: words):
        documents, ends = lines_of(offsets, start, stop)
        assert stop - start <= (10_000 if len(documents) == 1 else words)
        found += zip(documents, np.diff([0, *ends]), strict=True)
    assert found == [
        (n, min(10_000, size - at)) for n, size in enumerate(lengths) for at in range(0, size, 10_000)
    ]


def test_positions_past_32_bits_do_not_overflow():
    offsets = np.array([0, 2**32 + 5, 2**32 + 8, 2**32 + 9])
    *_, before, last = chunk_bounds(offsets, lambda _: 10_000)
    assert (before[1], last) == (2**32 + 5, (2**32 + 5, 2**32 + 9))
    assert [part.tolist() for part in lines_of(offsets, *last)] == [[1, 2], [3, 4]]


@pytest.mark.skipif(sys.platform != "linux", reason="needs untouched pages to take no memory")
@pytest.mark.slow
def test_numba_trains_the_words_past_32_bits():
    """2**31 words that the model lacks come before a line that it knows."""
    corpus, model = Corpus([["unknown"], ["a", "b", "c"]]), Word2Vec(sg=1, **COUNTING, batch_words=10**6)
    model.build_vocab([["a", "b", "c"]])
    no_reserve = 0x4000
    memory = mmap.mmap(-1, 4 * (2**31 + 3), mmap.MAP_PRIVATE | no_reserve)
    memory.madvise(mmap.MADV_HUGEPAGE)
    tokens, offsets = np.frombuffer(memory, np.int32), np.array([*range(0, 2**31 + 1, 2**14), 2**31 + 3])
    tokens[-3:] = [1, 2, 3]
    tokens.flags.writeable = offsets.flags.writeable = False
    corpus.encoded.tokens, corpus.encoded.offsets = tokens, offsets
    assert steps(model, corpus, engine="numba", workers=2) == {"a": 1, "b": 2, "c": 1}
