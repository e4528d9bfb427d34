import threading
import zipfile

import numpy as np
import pytest
from driving import click, drop, press, until, visible_text
from embedding_models import train
from gensim.models import KeyedVectors
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from simulated_runs import run_file

from fullbore.core import convert
from fullbore.core.control.models import ModelBrowser

ROYALS = {
    "king": [1, 1, 0],
    "man": [0, 1, 0],
    "woman": [0, 0, 1],
    "queen": [1, 0, 1],
    "new york": [-1, -1, 0],
    "<b>bold</b>\t&": [-1, -1, -0.1],
}


@pytest.fixture
def royals(tmp_path):
    vectors = KeyedVectors(3)
    vectors.add_vectors(list(ROYALS), np.array(list(ROYALS.values())))
    return convert(vectors, tmp_path / "royals.fbv")


def opened(path):
    (browser := ModelBrowser(path)).open()
    return browser


def keys_of(answer):
    return [neighbour.key for neighbour in answer.neighbours]


def shown(pane):
    return [pane.table.topLevelItem(row).text(0) for row in range(pane.table.topLevelItemCount())]


def settled(qtbot, window):
    view = window.view("model")
    until(qtbot, lambda: not view.is_searching)
    return view


@pytest.mark.parametrize(
    ("text", "query", "nearest", "remark"),
    [
        ("king -man woman", "king - man + woman", ["queen"], ""),
        ("King - ", "king", ["man"], ""),
        ("new york", "new york", ["<b>bold</b>\t&"], ""),
        ("wom", "woman", ["queen"], "“wom” was completed to “woman”."),
        ("wom ", "", [], "“wom” is not a word in this model."),
        ("  ", "", [], ""),
    ],
)
def test_typed_text_is_read_as_a_sum_of_keys(royals, text, query, nearest, remark):
    answer, _ = opened(royals).nearest(text)
    assert (answer.query, keys_of(answer)[:1], answer.remark) == (query, nearest, remark)


def test_a_sign_that_stands_alone_belongs_to_the_next_word(royals):
    browser = opened(royals)
    assert browser.nearest("king - man + woman") == browser.nearest("king -man woman")


def test_an_unknown_word_is_made_from_its_ngrams_and_said_to_be(tmp_path):
    model = train("FastText", bucket=97)
    answer, _ = opened(convert(model, tmp_path / "model")).nearest("wordy")
    assert keys_of(answer) == [key for key, _ in model.wv.most_similar("wordy", topn=30)]
    assert "n-grams" in answer.remark


def test_words_and_documents_find_each_other_only_where_they_were_trained_together(tmp_path):
    model = train("Doc2Vec")
    browser = opened(convert(model, tmp_path / "dm"))
    for text, query in [("café", model.wv["café"]), ("7", 7)]:
        expected = model.dv.most_similar([query], topn=30)
        assert keys_of(browser.nearest(text)[1]) == [key for key, _ in expected]
    words, documents = opened(convert(train("Doc2Vec", dm=0), tmp_path / "dbow")).nearest("café")
    assert (keys_of(words), keys_of(documents)) == ([], [])
    assert "were not trained" in words.remark


def test_a_dropped_model_is_searched_as_the_user_types_and_never_on_the_windows_thread(
    qtbot, window, royals, monkeypatch
):
    threads, nearest = set(), ModelBrowser.nearest
    monkeypatch.setattr(
        ModelBrowser, "nearest", lambda *arguments: threads.add(threading.get_ident()) or nearest(*arguments)
    )
    drop(window, royals)
    until(qtbot, lambda: "an embedding model" in visible_text(window))
    click(window, "Try the model")
    view = settled(qtbot, window)
    assert "6 words · 3 numbers each" in visible_text(view)
    assert len(shown(view.words)) == 5  # for an example
    QTest.keyClicks(view.search, "new york")
    assert shown(settled(qtbot, window).words)[0] == "<b>bold</b>\\t&"
    view.words.table.setCurrentItem(view.words.table.topLevelItem(0))
    QTest.keyClick(view.words.table, Qt.Key.Key_Return)
    assert shown(settled(qtbot, window).words)[0] == "new york"
    assert threads and threading.get_ident() not in threads


def test_the_view_opens_the_model_that_the_run_on_show_saved(qtbot, window, royals, tmp_path):
    window.open_run(run_file(tmp_path, spec={"kind": "word2vec", "corpus": ["text"], "output": str(royals)}))
    until(qtbot, lambda: not window.is_busy)
    press(window, "Ctrl+6")
    view = settled(qtbot, window)
    assert (view.isVisible(), view.title.text(), len(shown(view.words))) == (True, "royals.fbv", 5)


def test_an_archives_models_are_offered_and_a_bad_one_gets_its_reason(qtbot, window, royals, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "two.zip", "w") as archive:
        archive.write(royals, "whole.fbv")
        archive.writestr("cut.fbv", royals.read_bytes()[:100])
    window.open_model(path)
    view = settled(qtbot, window)
    assert (view.title.text(), len(shown(view.words))) == ("whole.fbv", 5)
    QTest.keyClick(view.choices, Qt.Key.Key_Down)
    assert "cut.fbv is truncated" in visible_text(settled(qtbot, window))
    assert not view.search.isVisible()
