import numpy as np
import pytest
from gensim.models import KeyedVectors
from gensim.test.utils import datapath

from fullbore.core import FullboreError
from fullbore.core.training.evaluation import analogy_accuracy, pair_correlation
from fullbore.core.training.evaluation_sets import read_sets


def vectors_of(words, size, seed=0):
    vectors = KeyedVectors(size)
    vectors.add_vectors(words, np.random.default_rng(seed).normal(size=(len(words), size)))
    return vectors


def test_the_shipped_sets_are_read_whole():
    sets = read_sets(shipped=True)
    sizes = {name: len(items) for name, items in (sets.pairs | sets.analogies).items()}
    assert sizes == {"WordSim-353": 353, "SimLex-999": 999, "Analogies": 19_544}


def test_the_correlation_is_that_of_gensim():
    pairs = read_sets(shipped=True).pairs["WordSim-353"]
    words = sorted({word.lower() for pair in pairs for word in pair[:2]})[20:]
    vectors = vectors_of(["TIGER", *words, "Money"], 8)
    _, spearman, unknown_percent = vectors.evaluate_word_pairs(datapath("wordsim353.tsv"))
    score = pair_correlation(vectors, pairs)
    assert score.value == pytest.approx(spearman[0], abs=1e-6)
    assert score.used / score.total == pytest.approx(1 - unknown_percent / 100)


def test_the_analogy_accuracy_is_that_of_gensim(tmp_path):
    random = np.random.default_rng(1)
    lines = [" ".join(random.choice(list("abcdefgHx"), 4, replace=False)) for _ in range(900)]
    (tmp_path / "q.txt").write_text("\n".join([": all", *lines]))
    vectors = vectors_of([*"abcdefgh", "A"], 3)
    accuracy, sections = vectors.evaluate_word_analogies(str(tmp_path / "q.txt"))
    questions = read_sets(shipped=False, analogy_files=[str(tmp_path / "q.txt")]).analogies["q.txt"]
    asked = len(sections[0]["correct"] + sections[0]["incorrect"])
    assert accuracy > 0.1
    assert analogy_accuracy(vectors, questions) == (accuracy, asked, 900)


def test_too_few_known_words_give_no_score():
    vectors = vectors_of(["a", "b"], 4)
    assert pair_correlation(vectors, [("x", "b", 1), ("x", "y", 2)]) == (None, 0, 2)
    assert pair_correlation(vectors, [("a", "b", 1), ("b", "a", 2)]) == (None, 2, 2)
    assert analogy_accuracy(vectors, ["abax"]) == (None, 0, 1)


@pytest.mark.parametrize(
    "content",
    [
        "# a comment\ncafé\ttea\t1.5\n\nup\tdown\t2".encode(),
        "Word 1,Word 2,Score\r\ncafé,tea,1.5\r\nup,down,2\r\n".encode("utf-8-sig"),
        'one;two;score\r"café"; tea ;1,5\rup;down;2\r'.encode("utf-16"),
        "café  tea 1.5\nup down 2\n".encode(),
    ],
)
def test_pairs_are_read_as_people_save_them(tmp_path, content):
    (tmp_path / "p").write_bytes(content)
    sets = read_sets(shipped=False, similarity_files=[str(tmp_path / "p")])
    assert sets.pairs == {"p": [("café", "tea", 1.5), ("up", "down", 2)]}


@pytest.mark.parametrize(
    ("field", "text", "problem"),
    [
        ("similarity_files", "a b 1\nc d high\n", "Line 2 of .* two words and a number"),
        ("similarity_files", "a b 1\nc d nan\n", "Line 2"),
        ("similarity_files", "a b 1 2\n", "Line 1"),
        ("similarity_files", "a b 1\nc d 1\n", "different ratings"),
        ("analogy_files", ": part\na b c\n", "Line 2 of .* four words"),
        ("analogy_files", "", "no analogies"),
    ],
)
def test_a_set_that_cannot_be_read_for_certain_is_refused(tmp_path, field, text, problem):
    (tmp_path / "set").write_text(text)
    with pytest.raises(FullboreError, match=problem) as refusal:
        read_sets(shipped=False, **{field: [str(tmp_path / "set")]})
    assert refusal.value.field == field
