"""The rail: each kind's form, what it remembers, presets, drops, and the corpus preview."""

import shlex

import msgspec
import numpy as np
import pytest
from driving import click, drop, enter, press, until, until_idle, visible_text
from PySide6.QtWidgets import QApplication

from fullbore.core.cli.main import main
from fullbore.core.errors import FullboreError
from fullbore.core.jobs.catalogue import kind_names
from fullbore.core.jobs.presets import presets_of

TRAINING = {"corpus": "a b.txt; c.txt", "epochs": 3, "vector_size": 8, "sample": 0.01}
TYPED = {
    "chunks": {"paths": "parts", "batch_size": 7},
    "command": {"command": "make -j {workers} 'all of it'", "workers": 3},
    "convert": {"model": "m.bin", "output": "m.fbv"},
    "dataset": {"factory": "data.py:make", "step_ms": 2.5},
    "doc2vec": TRAINING | {"tag_columns": "id; topic"},
    "fasttext": TRAINING | {"bucket": 1000},
    "infer": {"model": "m.d2v", "corpus": "new.txt", "output": "v.npy"},
    "kernel": {"items": 500},
    "load": {"model": "m.bin", "workers": 3},
    "records": {"file": "r.tsv", "batch_size": 7},
    "word2vec": TRAINING,
}


def choose_preset(window, *texts):
    click(window.rail, "Presets ▾")
    menu = window.rail.presets.menu
    for text in texts:
        action = next(each for each in menu.actions() if each.text() == text)
        menu = action.menu()
    window.rail.presets.menu.hide()
    window.activateWindow()
    QApplication.processEvents()
    action.trigger()


def test_each_form_starts_the_job_that_its_command_line_does(window, monkeypatch, tmp_path):
    started = []

    def start(spec, *_):
        started.append(msgspec.to_builtins(spec))
        raise FullboreError("This far is enough.")

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("fullbore.core.control.starting._start", start)
    assert sorted(TYPED) == sorted(kind_names())
    for kind, typed in TYPED.items():
        window.rail.choose(kind)
        enter(window, **typed)
        click(window.rail, "Copy")
        main(shlex.split(QApplication.clipboard().text())[1:])
        click(window.rail, "Run")
        window.queue._starts.finish()
        from_terminal, from_window = started.pop(0), started.pop()
        assert (from_window, from_window["kind"]) == (from_terminal, kind)
        numbers = {name: value for name, value in typed.items() if not isinstance(value, str)}
        assert numbers.items() <= from_window.items()


def test_a_wrong_field_is_marked_and_nothing_starts(qtbot, window, home):
    fields = window.rail.form.fields
    assert not fields["corpus"].error.isVisible()
    enter(window, corpus="no such file.txt", vector_size="0")
    assert "at least 1" in fields["vector_size"].error.text()
    assert fields["vector_size"].error.isVisible()

    enter(window, vector_size="")
    click(window.rail, "Run")
    until_idle(qtbot, window)
    assert "no such file.txt" in fields["corpus"].error.text()
    assert not fields["vector_size"].error.isVisible()
    assert not (home / "runs").exists()


def test_each_form_keeps_its_values_for_the_next_window(new_window):
    first = new_window()
    enter(first, corpus="half a pa", window=9)
    first.rail.form.fields["lowercase"].editor.click()
    first.rail.choose("kernel")
    enter(first, workers=3)
    assert first.close()

    rail = new_window().rail
    assert rail.form.entered() == {"workers": "3"}
    rail.choose("doc2vec")
    assert rail.form.entered() == {"corpus": "half a pa", "window": "9", "lowercase": True}
    assert rail.form.more_button.text() == "More, 2 set ▾"


def test_a_preset_is_saved_called_back_deleted_and_brought_back(qtbot, window):
    enter(window, corpus="a.txt", epochs=7)
    choose_preset(window, "Save as a preset…")
    qtbot.keyClicks(window.rail.presets.name, "Q&A <b>")
    click(window.rail, "Save")
    choose_preset(window, "Reset the form")
    assert window.rail.form.entered() == {}
    enter(window, workers=5)
    choose_preset(window, "Q&&A <b>")
    assert window.rail.command_line.toPlainText() == "fullbore run doc2vec a.txt --epochs 7"

    choose_preset(window, "Delete a preset", "Q&&A <b>")
    assert presets_of("doc2vec") == {}
    click(window.notices, "Undo")
    assert presets_of("doc2vec") == {"Q&A <b>": {"corpus": "a.txt", "epochs": "7"}}


def test_a_damaged_file_of_values_is_named_and_kept(new_window, home):
    (home / "last-values.json").write_text('{"format": "fullbore-last-val')
    window = new_window()
    assert "last-values.json is damaged" in visible_text(window.notices)
    enter(window, epochs=2)
    assert window.close()
    assert (home / "last-values.json.damaged-1").read_text() == '{"format": "fullbore-last-val'


def test_each_kind_of_dropped_file_proposes_its_job(qtbot, window, tmp_path):
    import pyarrow
    import pyarrow.parquet

    (tmp_path / "parts").mkdir()
    pyarrow.parquet.write_table(pyarrow.table({"x": np.arange(4)}), tmp_path / "parts/0.parquet")
    (tmp_path / "tiny.vec").write_text("2 3\ncat 0.1 0.2 0.3\ndog 0.3 0.2 0.1\n")
    (tmp_path / "work.sh").write_text("echo hello\n")
    (tmp_path / "my news.txt").write_text("the cat sat\n")
    enter(window, epochs=4, output="another.model")
    for name, kind in {
        "parts": "chunks",
        "tiny.vec": "load",
        "work.sh": "command",
        "my news.txt": "doc2vec",
    }.items():
        drop(window, tmp_path / name)
        until(qtbot, lambda name=name: visible_text(window.notices).startswith(name))
        words = shlex.split(window.rail.command_line.toPlainText())
        assert (words[2], str(tmp_path / name) in words) == (kind, True)
    assert words[4:] == ["--epochs", "4"]  # the output was that of another corpus
    click(window.notices, "FastText")
    assert window.rail.form.entered() == {"corpus": str(tmp_path / "my news.txt")}

    (tmp_path / "photo.jpg").write_bytes(bytes(range(256)))
    drop(window, tmp_path / "photo.jpg")
    until(qtbot, lambda: "photo.jpg is no corpus" in visible_text(window.notices))
    assert (window.rail.form.kind, window.is_busy) == ("fasttext", False)
    press(window, "Esc")
    assert not window.notices.isVisible()


def test_the_preview_shows_the_first_documents_as_they_will_be_read(qtbot, window, tmp_path):
    path = tmp_path / "reviews.csv"
    path.write_text("id;text\r\n007;Café <b>Noir</b>\r\nNA;Très bon\r\n", encoding="utf-16")
    preview = window.rail.form.preview
    enter(window, corpus=path, tag_columns="id")
    until(qtbot, lambda: preview.documents[0].text() == "[007]  Café <b>Noir</b>")
    assert "utf-16" in preview.facts.text().lower()
    click(window.rail, "More, 1 set ▾")
    qtbot.keyClick(window.rail.form.fields["lowercase"].editor, " ")
    until(qtbot, lambda: preview.documents[1].text() == "[NA]  très bon")

    enter(window, text_column="body")
    until(qtbot, lambda: "body" in preview.remarks.text())
    assert not preview.documents[0].isVisible()


@pytest.mark.parametrize("name", ["corpus", "output"])
def test_a_file_chosen_in_the_dialog_fills_its_field(window, tmp_path, name):
    from PySide6.QtWidgets import QFileDialog, QMenu

    (path := tmp_path / "a; b.txt").touch()
    field = window.rail.form.fields[name]
    click(field, "…")
    if menu := field.findChild(QMenu):
        menu.actions()[0].trigger()
        menu.close()
    dialog = field.findChild(QFileDialog)
    dialog.setOption(QFileDialog.Option.DontConfirmOverwrite)
    dialog.selectFile(str(path))
    dialog.accept()
    assert field.value() == ([str(path)] if name == "corpus" else str(path))
