import gc
import gzip
import os
import pickle
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from gensim.models.doc2vec import Doc2Vec, TaggedDocument, TaggedLineDocument
from gensim.test.utils import datapath

from fullbore.core import Corpus, FullboreError
from fullbore.core.corpus import encoded, text
from fullbore.core.storage.cache import Cache

SAMPLES = Path(__file__).with_name("samples")
TAGGED = [
    TaggedDocument(["caffè", "nero"], ["007", "drinks"]),
    TaggedDocument([], ["NA"]),
    TaggedDocument(["tea"], [7, "drinks"]),
]


def corpus_of(tmp_path, content, **options):
    path = tmp_path / "corpus.txt"
    path.write_bytes(content.encode())
    return Corpus(path, **options)


def test_real_text_is_read_as_gensim_reads_it():
    path = datapath("lee_background.cor")
    expected = list(TaggedLineDocument(path))
    corpus = Corpus(path)
    assert list(corpus.tagged()) == expected
    counts = Counter(word for document in expected for word in document.words)
    assert list(zip(corpus.encoded.words, corpus.encoded.counts, strict=True)) == list(counts.items())
    assert (len(corpus), corpus.total_words) == (len(expected), counts.total())


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_blank_line_is_an_empty_document_and_a_mark_is_no_part_of_a_word(tmp_path, end):
    corpus = corpus_of(tmp_path, end.join(["\ufeffa b", "", " \t", "\ufeffc"]))
    assert list(corpus) == [["a", "b"], [], [], ["c"]]
    assert corpus.tags == [[0], [1], [2], [3]]


def test_documents_are_numbered_on_through_several_files(tmp_path):
    (tmp_path / "1.txt").write_text("a\nb")
    (tmp_path / "2.txt.gz").write_bytes(gzip.compress(b"c\n"))
    for source in (tmp_path, f"{tmp_path}/*", iter(sorted(tmp_path.iterdir()))):
        assert list(Corpus(source).tagged()) == [(["a"], [0]), (["b"], [1]), (["c"], [2])]


def test_documents_come_back_whole_wherever_decoding_pauses(monkeypatch):
    monkeypatch.setattr(encoded, "_BATCH", 3)
    documents = [list("abcdefgh"[:length]) for length in (2, 0, 8, 1, 3, 3, 0, 0, 5)]
    assert list(Corpus(documents)) == documents


def test_a_generator_may_fill_the_same_list_again():
    def refilling(words):
        for word in "abc":
            words[:] = [word]
            yield words

    assert list(Corpus(refilling([]))) == [["a"], ["b"], ["c"]]


def test_each_way_of_reading_a_file_is_cached_by_itself(tmp_path):
    path = tmp_path / "a.txt"
    path.write_text("Hi, you")
    ways = [{}, {"lowercase": True}, {"split": "words"}]
    for _ in range(2):
        assert [next(iter(Corpus(path, **way))) for way in ways] == [
            ["Hi,", "you"],
            ["hi,", "you"],
            ["Hi", "you"],
        ]
    assert len(Cache().sizes_bytes()) == 3


def test_documents_in_memory_are_lower_cased_and_split_only_if_they_are_text():
    assert list(Corpus([["New York"]], lowercase=True)) == [["new york"]]
    assert list(Corpus([TaggedDocument("Hi, you", ["a"])], split="words").tagged()) == [
        (["Hi", "you"], ["a"])
    ]
    with pytest.raises(FullboreError, match="already split"):
        Corpus([["Hi,"]], split="words")


def test_a_file_is_read_once_until_it_changes(tmp_path, monkeypatch):
    corpus_of(tmp_path, "a b\n")
    with monkeypatch.context() as patch:
        patch.setattr(text, "open_text", None)
        assert list(Corpus(tmp_path / "corpus.txt")) == [["a", "b"]]
    assert list(corpus_of(tmp_path, "c d e\n")) == [["c", "d", "e"]]


def test_a_detected_encoding_is_announced_also_from_the_cache(tmp_path, caplog):
    (tmp_path / "wide.txt").write_text("thé vert\n", encoding="utf-16")
    assert list(Corpus(tmp_path / "wide.txt")) == list(Corpus(tmp_path / "wide.txt")) == [["thé", "vert"]]
    assert caplog.text.count("wide.txt as utf-16") == 2


def test_a_generator_is_read_once_and_leaves_the_cache_with_its_corpus():
    corpus = Corpus(document for document in TAGGED)
    assert list(corpus.tagged()) == list(corpus.tagged()) == TAGGED
    del corpus
    gc.collect()
    assert Cache().sizes_bytes() == {}


def test_a_shared_corpus_outlives_its_maker_and_is_stored_once():
    path = Corpus(TAGGED).shared_path()
    gc.collect()
    assert list(Corpus(path).tagged()) == TAGGED
    assert Corpus(TAGGED).shared_path() == path != Corpus(TAGGED[::-1]).shared_path()


def test_a_corpus_can_be_sent_to_another_process():
    assert list(pickle.loads(pickle.dumps(Corpus(TAGGED))).tagged()) == TAGGED


def test_numpy_words_and_tags_become_plain_ones():
    (document,) = Corpus([TaggedDocument(np.array(["a", "b"]), np.array([3]))]).tagged()
    assert [type(value) for value in document.words + document.tags] == [str, str, int]


def test_each_tokenizer_gets_its_own_reading(tmp_path):
    corpus_of(tmp_path, "A,b\n")
    path = tmp_path / "corpus.txt"
    assert list(Corpus(path, tokenizer=lambda line: line.split(","))) == [["A", "b"]]
    assert list(Corpus(path, tokenizer=lambda line: line.lower().split(","))) == [["a", "b"]]


@pytest.mark.parametrize(
    ("source", "problem"),
    [
        ([], "empty"),
        ([[], []], "empty"),
        (None, "paths, or documents"),
        (["the cat sat.", "on the mat"], "list of words"),
        ([["a"], "not split"], "Document 1 must be a list of words"),
        ([["a", 5]], "must be a str"),
        ([[["a"]]], "not a word"),
        ([["\ud800"]], "not valid Unicode"),
        ([TaggedDocument("not split", [0])], "list of words"),
        ([TaggedDocument(["a"], "id1")], r"must be a list, such as \['id1'\]"),
        ([TaggedDocument(["a"], [-1])], "integer from 0 up"),
    ],
)
def test_a_source_that_gensim_would_misread_is_refused(source, problem):
    with pytest.raises(FullboreError, match=problem):
        Corpus(source)


@pytest.mark.parametrize("name", ["tokens", "counts", "words", "words.starts"])
def test_a_damaged_cache_entry_is_built_again(tmp_path, name):
    folder = corpus_of(tmp_path, "a b c\n").encoded.folder
    gc.collect()
    os.truncate(folder / name, (folder / name).stat().st_size * 2 // 3)
    assert list(Corpus(tmp_path / "corpus.txt")) == [["a", "b", "c"]]


@pytest.mark.parametrize("name", ["out.txt", "out.csv"])
def test_a_written_corpus_comes_back_with_its_tags(tmp_path, name):
    Corpus(TAGGED).write(tmp_path / name)
    assert list(Corpus(tmp_path / name).tagged()) == list(Corpus(tmp_path).tagged()) == TAGGED
    Corpus([["untagged"]]).write(tmp_path / name)
    assert Corpus(tmp_path / name).tags == [[0]]


def test_stock_gensim_keeps_its_place_after_a_written_empty_document(tmp_path):
    Corpus([["a", "b"] * 9, [], ["b", "a"] * 9]).write(tmp_path / "out.txt")
    model = Doc2Vec(dm=0, min_count=1, sample=0, workers=1)
    model.build_vocab(corpus_file=str(tmp_path / "out.txt"))
    before = model.dv.vectors.copy()
    model.train(corpus_file=str(tmp_path / "out.txt"), total_words=36, epochs=2)
    assert (model.dv.vectors != before).any(axis=1).tolist() == [True, False, True]
    assert set(model.wv.index_to_key) == {"a", "b"}


def test_tags_are_not_applied_to_text_that_was_edited(tmp_path):
    path = tmp_path / "out.txt"
    Corpus(TAGGED).write(path)
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[::-1]))
    with pytest.raises(FullboreError, match="has changed since its tags were written"):
        Corpus(path)


def test_a_word_that_a_corpus_file_cannot_hold_is_refused(tmp_path):
    with pytest.raises(FullboreError, match="'new york'"):
        Corpus([["new york"]]).write(tmp_path / "out.txt")
    assert list(tmp_path.iterdir()) == []


def test_the_first_version_of_the_tags_file_is_read_and_a_newer_one_refused(tmp_path):
    assert list(Corpus(SAMPLES / "version-1.txt").tagged()) == TAGGED
    (tmp_path / "corpus.txt.fullbore-tags").write_text('{"version": 2}\n')
    with pytest.raises(FullboreError, match="newer Fullbore"):
        corpus_of(tmp_path, "a\n")
