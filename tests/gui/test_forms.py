"""The rail: each kind's form, what it remembers, presets, drops, and the corpus preview."""

import os
import re
import shlex
import sys
from pathlib import Path

import msgspec
import numpy as np
import pytest
from driving import click, drop, enter, press, until, until_idle, visible_text
from PySide6.QtWidgets import QApplication, QCheckBox, QFileDialog, QMenu

from fullbore.core.cli.main import main
from fullbore.core.errors import FullboreError, mention, spell
from fullbore.core.jobs.catalogue import kind_names
from fullbore.core.jobs.command_line import split_words
from fullbore.core.jobs.mentions import as_label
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
        inner = [each for each in menu.findChildren(QMenu) if each.title() == text]
        if inner:  # not by QAction.menu, with which PySide 6.8 takes the menu over and deletes it
            menu = inner[-1]
        else:
            action = next(each for each in menu.actions() if each.text() == text)
    window.rail.presets.menu.hide()
    window.activateWindow()
    QApplication.processEvents()
    action.trigger()


def test_a_shell_gets_the_command_just_as_it_was_typed(window):
    line = "N=1 python x.py 'a b' > out"
    window.rail.choose("command")
    window.rail.form.fields["shell"].set_value(True)
    enter(window, command=line, env="A=b", stdin="in.txt", prepare="make clean")
    spec = window.rail.form.order(tuning=False).spec
    assert (list(spec["command"]), list(spec["env"]), spec["prepare"]) == ([line], ["A=b"], "make clean")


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
    error = window.rail.error
    assert not error.isVisible()
    enter(window, corpus="no such file.txt", vector_size="0")
    assert (error.text(), error.isVisible()) == ("Vector size must be at least 1, not 0.", True)
    assert fields["vector_size"].editor.property("invalid")

    enter(window, vector_size="")
    click(window.rail, "Run")
    until_idle(qtbot, window)
    assert "no such file.txt" in error.text()
    assert [name for name, field in fields.items() if field.editor.property("invalid")] == ["corpus"]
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
        words = split_words(window.rail.command_line.toPlainText(), field="command")
        assert (words[2], tmp_path / name in map(Path, words)) == (kind, True)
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
    click(window.rail, "More ▾")
    qtbot.keyClick(window.rail.form.fields["lowercase"].editor, " ")
    until(qtbot, lambda: preview.documents[0].text() == "[007]  café <b>noir</b>")

    enter(window, text_column="body")
    until(qtbot, lambda: "body" in preview.remarks.text())
    assert not preview.documents[0].isVisible()


@pytest.mark.parametrize("name", ["corpus", "output"])
def test_a_file_chosen_in_the_dialog_fills_its_field(window, tmp_path, name):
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
    assert field.value() == ([path.as_posix()] if name == "corpus" else path.as_posix())


def pick(field, button, text):
    click(field, button)
    menu = next(each for each in field.findChildren(QMenu) if each.isVisible())
    offered = [action.text() for action in menu.actions()]
    next(action for action in menu.actions() if text in action.text()).trigger()
    menu.close()
    return offered


def test_a_tables_columns_are_picked_from_a_list_and_no_field_moves_meanwhile(qtbot, window, tmp_path):
    (path := tmp_path / "reviews.csv").write_text("id,R&D,review\n1,5,a fine film\n2,1,far too long\n")
    form = window.rail.form
    QApplication.processEvents()
    places = [field.pos() for field in form.fields.values() if field.isVisible()]
    enter(window, corpus=path, epochs=0, output="m")
    until(qtbot, form.fields["text_column"].list_button.isEnabled)
    assert pick(form.fields["text_column"], "▾", "review") == ["id", "R&&D", "review"]
    for column in ("R&&D", "id", "R&&D"):
        pick(form.fields["tag_columns"], "▾", column)
    until(qtbot, lambda: form.preview.documents[1].text() == "[2]  far too long")
    assert window.rail.error.isVisible()
    assert [field.pos() for field in form.fields.values() if field.isVisible()] == places

    window.rail.choose("chunks")
    enter(window, paths=path)
    until(qtbot, window.rail.form.fields["columns"].list_button.isEnabled)
    pick(window.rail.form.fields["columns"], "▾", "R&&D")
    assert shlex.split(window.rail.command_line.toPlainText())[-1] == "R&D"


def test_a_card_opens_the_chooser_of_a_script_whose_interpreter_can_be_changed(qtbot, window, tmp_path):
    (own := tmp_path / ".venv/bin/python").parent.mkdir(parents=True)
    own.touch()
    (script := tmp_path / "my job.py").write_text("parser.add_argument('--jobs')")
    window.welcome.kind_cards["command"].click()
    field = window.rail.form.fields["command"]
    dialog = field.findChild(QFileDialog)
    dialog.selectFile(str(script))
    dialog.accept()
    assert field.value() == [str(own), str(script), "--jobs", "{workers}"]
    assert pick(field, "Python ▾", sys.executable)[0] == f"The project's: {own}"
    assert field.value() == [sys.executable, str(script), "--jobs", "{workers}"]
    enter(window, command="job.py 3")
    pick(field, "Python ▾", sys.executable)
    assert field.value() == [sys.executable, "job.py", "3"]
    enter(window, command="'my env/python3' job.py *.csv | gzip")  # quoted anew, it would lose its pipe
    pick(field, "Python ▾", sys.executable)
    assert field.entered().endswith(f"{os.path.basename(sys.executable)} job.py *.csv | gzip")
    assert field.value()[:2] == [sys.executable, "job.py"]


def test_the_mode_comes_first_and_switches_are_check_boxes_that_take_the_texts_of_old_presets(window):
    form = window.rail.form
    first = min((field for field in form.fields.values() if field.isVisible()), key=lambda field: field.y())
    assert (first.option.label, first.editor.currentText(), "--dm" in first.editor.toolTip()) == (
        "Mode",
        "DM",
        True,
    )
    form.enter(entered := {"corpus": "a.txt", "dm": "0", "hs": "1", "cbow_mean": "0"})
    boxes = [form.fields[name].editor for name in ("hs", "cbow_mean", "sorted_vocab")]
    assert [QCheckBox.isChecked(box) for box in boxes] == [True, False, True]
    assert (first.editor.currentText(), form.entered()) == ("DBOW", entered)
    spec = form.order(tuning=False).spec
    assert (spec["dm"], spec["hs"], spec["cbow_mean"]) == (0, 1, 0)


def test_a_training_form_with_no_output_says_that_the_model_will_be_discarded(window):
    assert "The model will be discarded." in visible_text(window.rail)
    enter(window, output="my.model")
    assert "discarded" not in visible_text(window.rail)


def test_messages_name_fields_as_the_form_does_and_no_label_is_a_bare_name(window):
    message = f"{mention('dm', 0)} needs {mention('dbow_words', 1)}, or {mention('hs', 0)}."
    assert spell(message, as_label) == (
        "“Mode: DBOW” needs “DBOW trains words too”, or “Hierarchical softmax: off”."
    )
    for kind in kind_names():
        window.rail.choose(kind)
        for field in window.rail.form.fields.values():
            assert not re.search(r"_|--|^\w\w?\b[^-']", field.option.label + " "), field.option.name
