"""Using the window as a person does: by its controls' names, with the mouse and the keyboard."""

import shlex

from PySide6.QtCore import QMimeData, QPoint, QPointF, Qt, QTimer, QUrl, qVersion
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel, QPushButton, QTextEdit
from real_jobs import script

PATIENCE_MS = 60_000
LEFT = Qt.MouseButton.LeftButton


def until(qtbot, condition):
    qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)


def until_idle(qtbot, window):
    until(qtbot, lambda: not window.is_busy and not window.is_occupied(None))


def press(window, keys):
    QTest.keySequence(QApplication.focusWidget() or window, keys)


def click(widget, text):
    """The first button in sight that has this text."""
    QApplication.processEvents()
    found = next(
        each for each in widget.findChildren(QPushButton) if each.isVisible() and each.text() == text
    )
    assert found.isEnabled()
    QTest.mouseClick(found, LEFT)


def enter(window, /, **texts):
    for name, text in texts.items():
        editor = window.rail.form.fields[name].editor
        editor.clear()
        QTest.keyClicks(editor, str(text))


def enter_command(window, spec):
    window.rail.choose("command")
    window.rail.form.fields["command"].editor.setText(shlex.join(spec.command))


def gated(gate):
    """A job that ends when the file `gate` appears."""
    return script("import os, sys, time\nwhile not os.path.exists(sys.argv[1]): time.sleep(0.05)", str(gate))


def drop(widget, *paths):
    data = QMimeData()
    data.setUrls([QUrl.fromLocalFile(str(path)) for path in paths])
    for kind in (QDragEnterEvent, QDropEvent):
        is_old = kind is QDragEnterEvent and qVersion().startswith("6.8")
        event = kind(
            QPoint(5, 5) if is_old else QPointF(5, 5),
            Qt.DropAction.CopyAction,
            data,
            LEFT,
            Qt.KeyboardModifier.NoModifier,
        )
        QApplication.sendEvent(widget, event)
        assert event.isAccepted()


def close(window, answer):
    """Close the window, and give `answer` to its question. Returns whether it closed, and the question."""
    asked = []

    def reply():
        asked.append(visible_text(dialog := QApplication.activeModalWidget()))
        click(dialog, answer)

    QTimer.singleShot(0, reply)
    return window.close(), asked[0]


def visible_text(widget):
    labels = [each.text() for each in widget.findChildren(QLabel) if each.isVisible()]
    code = [each.toPlainText() for each in widget.findChildren(QTextEdit) if each.isVisible()]
    return "\n".join(labels + code)
