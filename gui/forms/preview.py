"""The first documents of a corpus, as the job will read them."""

from functools import partial
from typing import Any

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QFrame

from ...core import units
from ...core.control.inputs import CorpusSource
from ...core.errors import FullboreError
from ...core.results.wording import printable
from ..background import Tasks
from ..widgets.controls import ShortLabel, column, label

_DOCUMENTS = 3
_TYPING_MS = 350
_SMALL = 0.9


class CorpusPreview(QFrame):
    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("preview")
        self.setAccessibleName("The first documents, as they will be read")
        self.facts = label(role="muted", scale=_SMALL, wrap=True)
        self.documents = [ShortLabel(scale=_SMALL) for _ in range(_DOCUMENTS)]
        self.remarks = label(role="caution", scale=_SMALL, wrap=True)
        box = column(self.facts, *self.documents, self.remarks, on=self, spacing=2)
        box.setContentsMargins(8, 5, 8, 6)
        self._source: CorpusSource | None = None
        self._said_elsewhere = ""
        self._tasks = Tasks(self)
        self._timer = QTimer(self, singleShot=True, interval=_TYPING_MS)
        self._timer.timeout.connect(self._read)
        self._show("", [], "")

    def show_source(self, source: CorpusSource | None) -> None:
        if source == self._source:
            return
        self._source = source
        self.shut_down()
        if source is None:
            self._show("", [], "")
        else:
            self._timer.start()

    def leave_unsaid(self, message: str) -> None:
        """A mistake that is marked at its field need not stand here too."""
        self._said_elsewhere = message
        self.setVisible(bool(self.facts.text()) or self.remarks.text() not in ("", message))

    def shut_down(self) -> None:
        self._timer.stop()
        self._tasks.forget()

    def _read(self) -> None:
        if self._source:
            self._tasks.run(partial(self._source.preview, _DOCUMENTS), self._take, self._fail)

    def _take(self, preview: Any) -> None:
        files = [units.plural(len(preview.files), "file")] if len(preview.files) > 1 else []
        lines = []
        for document in preview.documents:
            words = " ".join(document.words) + ("…" if document.cut else "")
            lines.append(f"[{', '.join(map(str, document.tags))}]  {words or '(empty)'}")
        facts = ", ".join([*files, *preview.detected])
        self._show(f"Read as {facts}:" if facts else "Read as:", lines, " ".join(preview.notes))

    def _fail(self, error: FullboreError) -> None:
        self._show("", [], str(error))

    def _show(self, facts: str, lines: list[str], remarks: str) -> None:
        texts = [facts, *lines, *[""] * (_DOCUMENTS - len(lines)), remarks]
        for widget, text in zip((self.facts, *self.documents, self.remarks), texts, strict=True):
            widget.setText(printable(text[:1000]))
            widget.setVisible(bool(text))
        self.leave_unsaid(self._said_elsewhere)
