"""A look into a form's input files: a corpus's first documents as the job will read them, and the columns."""

from functools import partial

from PySide6.QtCore import QEvent, Qt, QTimer, Signal
from PySide6.QtGui import QFontMetrics
from PySide6.QtWidgets import QFrame, QSizePolicy

from ...core.control.inputs import Glimpse, Source
from ...core.errors import FullboreError
from ...core.results.wording import printable
from ..background import Tasks
from ..widgets.controls import ShortLabel, column, label, plain_tip, scaled_font

_DOCUMENTS = 3
_TYPING_MS = 350
_SMALL = 0.9


class Preview(QFrame):
    """It is always as tall, so that the fields below it hold still. Remarks take the place of documents."""

    columns_found = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self.setObjectName("preview")
        self.setAccessibleName("The first documents, as they will be read")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.facts = ShortLabel(role="muted", scale=_SMALL)
        self.documents = [ShortLabel(scale=_SMALL) for _ in range(_DOCUMENTS)]
        self.remarks = label(role="caution", scale=_SMALL, wrap=True)
        self.remarks.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.remarks.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        box = column(self.facts, *self.documents, self.remarks, on=self, spacing=0)
        box.setContentsMargins(8, 5, 8, 5)
        box.setStretchFactor(self.remarks, 1)
        self._source: Source | None = None
        self._tasks = Tasks(self)
        self._timer = QTimer(self, singleShot=True, interval=_TYPING_MS)
        self._timer.timeout.connect(self._read)
        self._fit()
        self._show(Glimpse())

    def show_source(self, source: Source | None) -> None:
        if source == self._source:
            return
        self._source = source
        self.shut_down()
        if source is None:
            self._show(Glimpse())
        else:
            self._timer.start()

    def shut_down(self) -> None:
        self._timer.stop()
        self._tasks.forget()

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.FontChange:
            self._fit()

    def _fit(self) -> None:
        self.setFixedHeight((1 + _DOCUMENTS) * QFontMetrics(scaled_font(self.font(), _SMALL)).height() + 10)

    def _read(self) -> None:
        if self._source:
            self._tasks.run(partial(self._source.glimpse, _DOCUMENTS), self._show, self._fail)

    def _fail(self, error: FullboreError) -> None:
        self._show(Glimpse(remarks=str(error)))

    def _show(self, glimpse: Glimpse) -> None:
        lines = glimpse.documents[: 1 if glimpse.remarks else None]
        facts = glimpse.facts or ("" if glimpse.remarks else "The first documents will show here.")
        texts = [facts, *lines, *[""] * (_DOCUMENTS - len(lines))]
        for widget, text in zip((self.facts, *self.documents), texts, strict=True):
            widget.setText(printable(text[:1000]))
            widget.setVisible(bool(text))
        self.remarks.setText(printable(glimpse.remarks[:1000]))
        self.remarks.setToolTip(plain_tip(self.remarks.text()) if glimpse.remarks else "")
        self.columns_found.emit(glimpse.columns)
