"""The word2vec job, and through it what all the training jobs share."""

import inspect

import pytest
from gensim.models import Doc2Vec, FastText, Word2Vec

from fullbore.core import Corpus, FullboreError, job, run, training
from fullbore.core.jobs.options import options_of
from fullbore.core.progress import reporting


@pytest.fixture
def corpus(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "corpus.txt").write_text("the cat sat on the mat\n" * 50)
    (tmp_path / "blank.txt").write_text("\n \n")
    (tmp_path / "stray.txt").write_bytes(b"fine\ncaf\xe9\n")
    return tmp_path / "corpus.txt"


@pytest.mark.parametrize("model_type", [Word2Vec, Doc2Vec, FastText])
def test_the_options_have_the_names_and_defaults_of_gensim(model_type):
    stock = inspect.signature(model_type).parameters
    if model_type is Doc2Vec:
        inherited = inspect.signature(Word2Vec).parameters
        stock = {name: inherited[name] for name in inherited.keys() - {"sg", "compute_loss"}} | dict(stock)
    not_flags = {"sentences", "documents", "corpus_file", "callbacks", "trim_rule", "hashfxn", "comment"}
    not_flags |= {"dv", "dv_mapfile", "null_word", "kwargs", "workers"}
    spec = job(model_type.__name__.lower(), "corpus.txt")
    assert all(getattr(spec, name) == stock[name].default for name in stock.keys() - not_flags)
    main = {option.name for option in options_of(type(spec)) if option.hints.main}
    assert main - {"text_column", "tag_columns"} == {"corpus", "output", "engine", "epochs", "workers"}


def test_parameters_reach_the_saved_model(corpus, tmp_path):
    options = {"sg": 1, "hs": 1, "vector_size": 7, "window": 2, "seed": 9, "epochs": 2, "sample": 0}
    job("word2vec", corpus, output="model", **options).execute(workers=2, scratch=tmp_path)
    model = Word2Vec.load("model")
    assert {name: getattr(model, name) for name in options} == options
    assert set(model.wv.index_to_key) == {"the", "cat", "sat", "on", "mat"}


def test_the_iterable_engine_counts_its_words_into_a_real_run(corpus):
    result = run(job("word2vec", corpus, engine="iterable", epochs=4, workers=2))
    assert (result.status, result.items, result.audit.expected) == ("finished", 1200, 1200)


@pytest.mark.parametrize(
    ("source", "options", "field", "problem"),
    [
        ("gone.txt", {}, "corpus", "does not exist"),
        ("blank.txt", {}, "corpus", "empty"),
        ("stray.txt", {"encoding": "utf-8"}, "encoding", "line 2"),
        ("corpus.txt", {"encoding": "utf-9"}, "encoding", "no text encoding"),
        ("corpus.txt", {"text_column": "body"}, "text_column", "no column 'body'"),
        ("corpus.txt", {"workers": -1}, "workers", "from 1"),
        ("corpus.txt", {"vector_size": 0}, "vector_size", "at least 1"),
        ("corpus.txt", {"negative": 0}, "negative", "nothing would be trained"),
        ("corpus.txt", {"min_alpha": 0.5}, "min_alpha", "last learning rate"),
        ("corpus.txt", {"engine": "turbo"}, "engine", "one of"),
        ("corpus.txt", {"output": "./corpus.txt"}, "output", "part of the corpus"),
        ("corpus.txt", {"output": "nowhere/model"}, "output", "does not exist"),
        ("corpus.txt", {"output": "m" * 256}, "output", "Cannot write"),
        ("corpus.txt", {"analogy_files": "gone.txt"}, "analogy_files", "does not exist"),
        ("corpus.txt", {"similarity_files": "corpus.txt"}, "similarity_files", "Line 1"),
    ],
)
def test_bad_input_is_refused_before_the_job_starts(corpus, source, options, field, problem):
    with pytest.raises(FullboreError, match=problem) as refusal:
        job("word2vec", source, **options).check()
    assert refusal.value.field == field


def test_an_existing_model_survives_a_failed_save(corpus, tmp_path, monkeypatch):
    def fill_the_disk(model, path):
        with open(path, "w") as file:
            file.write("half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Word2Vec, "save", fill_the_disk)
    (tmp_path / "model").write_text("old")
    with pytest.raises(FullboreError, match="no room for"):
        job("word2vec", corpus, output="model").execute(workers=1, scratch=tmp_path)
    assert (tmp_path / "model").read_text() == "old"


def test_a_trial_saves_nothing_and_has_epochs_to_spare(corpus, tmp_path, monkeypatch):
    calls = []
    monkeypatch.setenv("FULLBORE_TRIAL", "1")
    monkeypatch.setattr(training, "train", lambda *_, **options: calls.append(options))
    job("word2vec", corpus, output="model").for_trial(tmp_path).execute(workers=2, scratch=tmp_path)
    assert calls[0]["epochs"] * 300 > 10**7
    assert (calls[0]["checkpoint"], calls[0]["callbacks"]) == (None, [])


def test_a_corpus_is_accepted_in_every_form(corpus):
    words = [line.split() for line in corpus.read_text().splitlines()]
    for source in (corpus, [corpus], corpus.parent.glob("corpus*"), words, iter(words), Corpus(corpus)):
        assert list(Corpus(job("word2vec", source).corpus)) == words
    assert list(Corpus(job("word2vec", corpus=words).corpus)) == words


def test_the_reading_options_shape_the_preview_and_the_model_alike(tmp_path):
    (tmp_path / "t.dat").write_text("id|Body\n1|The cat, THE hat!\n")
    reading = {
        "file_format": "csv",
        "delimiter": "|",
        "text_column": "body",
        "lowercase": True,
        "split": "words",
    }
    spec = job("word2vec", tmp_path / "t.dat", output=tmp_path / "model", min_count=1, **reading)
    assert [document.words for document in spec.preview().documents] == [["the", "cat", "the", "hat"]]
    spec.execute(workers=1, scratch=tmp_path)
    assert set(Word2Vec.load(spec.output).wv.index_to_key) == {"the", "cat", "hat"}


def test_a_corpus_from_memory_cannot_go_to_another_machine():
    job("word2vec", "/only/there.txt").check_portable()
    with pytest.raises(FullboreError, match="from memory"):
        job("word2vec", [["a"]]).check_portable()


def test_an_evaluation_scores_the_saved_model(corpus, tmp_path, monkeypatch, caplog):
    details = {}
    monkeypatch.setattr(reporting, "details", details.update)
    (tmp_path / "pets.tsv").write_text("cat\tmat\t1\ncat\tsat\t2\nthe\ton\t3\nmat\ton\t4\ndog\tcat\t5\n")
    spec = job("word2vec", corpus, output="model", evaluate=True, similarity_files="pets.tsv")
    spec.execute(workers=1, scratch=tmp_path)
    spearman = Word2Vec.load("model").wv.evaluate_word_pairs("pets.tsv")[1][0]
    assert details["quality"]["pets.tsv"] == pytest.approx(spearman, abs=1e-4)
    assert "too few words for a score on WordSim-353, SimLex-999, Analogies" in caplog.text
