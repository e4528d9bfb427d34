"""Text that is already in memory: tables, and plain strings."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset
import pytest

from fullbore import Corpus, FullboreError, infer, job, train

COLUMNS = {"id": [7, 8, 9], "Body": ["red fox\nruns", None, "Blue sea"], "topics": [["a", "b"], ["b"], []]}
WORDS = [["red", "fox", "runs"], [], ["Blue", "sea"]]
TAGS = [["7", "a", "b"], ["8", "b"], ["9"]]


def hugging_face(columns):
    return pytest.importorskip("datasets").Dataset.from_dict(columns)


TABLES = {
    "pandas": pd.DataFrame,
    "pandas with an index": lambda columns: pd.DataFrame(columns).set_index("id"),
    "pandas with NA": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "pandas with arrays": lambda columns: pa.table(columns).to_pandas(),
    "polars": pl.DataFrame,
    "lazy polars": pl.LazyFrame,
    "Arrow": pa.table,
    "Arrow batch": pa.record_batch,
    "Arrow stream": lambda columns: pa.table(columns).to_reader(2),
    "Arrow dataset": lambda columns: pyarrow.dataset.dataset(pa.table(columns)),
    "Hugging Face": hugging_face,
    "Hugging Face as numpy": lambda columns: hugging_face(columns).with_format("numpy"),
    "Hugging Face stream": lambda columns: hugging_face(columns).to_iterable_dataset(),
    "Hugging Face mapped stream": lambda columns: hugging_face(columns).to_iterable_dataset().map(dict),
}


@pytest.mark.parametrize("kind", TABLES)
def test_a_table_in_memory_reads_as_its_file_would(kind):
    corpus = Corpus(TABLES[kind](COLUMNS), text_column="body", tag_columns=["id", "topics"])
    assert (list(corpus), corpus.tags) == (WORDS, TAGS)
    assert list(Corpus(TABLES[kind]({"id": [1], "text": [["New York", "is"]]}))) == [["New York", "is"]]
    many = {"id": list(range(2500)), "text": list(map(str, range(2500)))}
    assert list(Corpus(TABLES[kind](many), tag_columns="text").tagged()) == [([n], [n]) for n in many["text"]]


def test_a_hugging_face_dataset_is_read_in_the_order_and_form_that_it_shows():
    dataset = hugging_face(COLUMNS)
    assert list(Corpus(dataset.select([2, 0]), text_column="Body")) == [WORDS[2], WORDS[0]]
    transformed = dataset.with_transform(lambda rows: {"text": [f"n{id}" for id in rows["id"]]})
    assert list(Corpus(transformed)) == [["n7"], ["n8"], ["n9"]]
    with pytest.raises(FullboreError, match=r"dataset\['train'\]"):
        Corpus(dataset.train_test_split(1))


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({}, "give text_column= to say which of 'id', 'Body', 'topics' holds the text.$"),
        ({"text_column": "words"}, "no column 'words'"),
        ({"text_column": "id"}, "row 0: 7 is neither text"),
        ({"text_column": "Body", "tag_columns": "topics"}, "row 2: the document has no topics"),
        ({"text_column": "Body", "encoding": "utf-8"}, "already read"),
    ],
)
def test_a_table_that_cannot_be_read_says_why(options, problem):
    with pytest.raises(FullboreError, match=problem):
        Corpus(pd.DataFrame(COLUMNS), **options)


def test_a_job_takes_a_table_with_its_options():
    spec = job("doc2vec", pd.DataFrame(COLUMNS), text_column="Body", tag_columns=["id"], lowercase=True)
    assert list(Corpus(spec.corpus).tagged())[2] == (["blue", "sea"], ["9"])


@pytest.mark.parametrize("column", [list, iter, pd.Series, pl.Series, pa.array, np.array])
def test_texts_come_from_any_column(column):
    corpus = Corpus.from_texts(column(COLUMNS["Body"]), column(COLUMNS["id"]))
    assert (list(corpus), corpus.tags) == (WORDS, [[7], [8], [9]])


def test_texts_are_split_and_tagged_as_asked():
    corpus = Corpus.from_texts(["Hi, you!", "README.md"], ["a", ("b", 0)], lowercase=True, split="words")
    assert list(corpus.tagged()) == [(["hi", "you"], ["a"]), (["readme", "md"], ["b", 0])]
    assert list(Corpus.from_texts(["ab", "c"], tokenizer=list).tagged()) == [(["a", "b"], [0]), (["c"], [1])]


@pytest.mark.parametrize(
    ("texts", "tags", "problem"),
    [
        ("one text", None, "an item for each document"),
        (["a", "b"], "xy", "an item for each document"),
        (["a", "b"], ["x"], "more texts than the 1 tags"),
        (["a"], ["x", "y"], "more tags than texts"),
        (["a", ["b"]], None, "Text 1 .* give lists of words to Corpus"),
        (["a"], [None], "The tag None of document 0"),
        (pd.DataFrame(COLUMNS), None, "give a whole table to Corpus"),
    ],
)
def test_texts_that_would_be_misread_are_refused(texts, tags, problem):
    with pytest.raises(FullboreError, match=problem):
        Corpus.from_texts(texts, tags)


@pytest.mark.parametrize(
    "sentences",
    [
        ["The cat sat."],
        ["Is it and/or? See example.com now"],
        ["Hello", "there you are"],
        ["", "a blank one first"],
        ["long " * 2000],
        ["这是一个句子", "另一个"],
        pd.Series(["the cat", "a dog"]),
    ],
)
def test_sentences_given_as_paths_are_sent_to_from_texts(sentences):
    with pytest.raises(FullboreError, match=r"Corpus\.from_texts"):
        Corpus(sentences)


@pytest.mark.parametrize("paths", [["my notes.txt"], ["a.txt", "b.txt"], "corpus", ["old data/*.txt"]])
def test_a_missing_file_is_not_taken_for_a_sentence(paths):
    with pytest.raises(FullboreError, match=r"does not exist|No file matches"):
        Corpus(paths)


def test_tagged_documents_train_stock_doc2vec():
    from gensim.models import Doc2Vec

    corpus = Corpus.from_texts(["red fox runs", "blue sea waves"] * 5)
    settings = {"min_count": 1, "sample": 0, "workers": 1, "vector_size": 8}
    expected = Doc2Vec(list(corpus.tagged()), **settings)
    assert np.array_equal(Doc2Vec(corpus.tagged(), **settings).dv.vectors, expected.dv.vectors)


def test_tagged_documents_are_still_an_iterator():
    tagged = Corpus.from_texts(["a", "b", "c"]).tagged()
    assert [next(tagged).words, next(tagged).words] == [["a"], ["b"]]
    assert [[document.tags for document in tagged] for _ in range(2)] == [[[2]], [[0], [1], [2]]]


def test_a_table_trains_and_is_inferred():
    from gensim.models import Doc2Vec

    table, model = pd.DataFrame({"text": ["red fox runs", "blue sea"]}), Doc2Vec(min_count=1, vector_size=8)
    train(model, table, workers=1)
    assert np.array_equal(infer(model, table), infer(model, [["red", "fox", "runs"], ["blue", "sea"]]))
