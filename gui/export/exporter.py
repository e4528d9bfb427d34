"""Ctrl+E and the plots' context menu. Files are written on a thread, and no dialog is modal."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QObject, QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication, QImage
from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from ...core.results.wording import printable
from ..background import Tasks
from ..plots.panel import Panel
from ..plots.plots import Plots
from ..widgets.controls import label, set_state
from .saving import Subject, save

_KINDS = {
    ".html": "Report (*.html)",
    ".png": "Picture of the plots (*.png)",
    ".csv": "Samples (*.csv)",
    ".speedscope.json": "Stacks for speedscope (*.speedscope.json)",
}
_MESSAGE_MS, _FAILURE_MS = 5000, 12_000


@dataclass(frozen=True)
class _Source:
    widget: QWidget
    run_files: Callable[[], Sequence[Path]]
    baseline: Callable[[], int]

    def panels(self) -> Plots | None:
        """The widget itself, or the plots in it that are in sight."""
        inside = (each for each in self.widget.findChildren(Plots) if each.isVisible())
        return self.widget if isinstance(self.widget, Plots) else next(inside, None)


class Exporter(QObject):
    finished = Signal(str)  # the message, of success or of failure

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self.dialog: QFileDialog | None = None
        self.message = label(wrap=True)
        self.message.setObjectName("exportMessage")
        self.message.setParent(window)
        self.message.hide()
        self._window = window
        self._sources: list[_Source] = []
        self._tasks = Tasks(self, in_order=True)
        self._folder = Path.cwd()
        self._fading = QTimer(self, singleShot=True)
        self._fading.timeout.connect(self.message.hide)

    def attach(
        self, plots: QWidget, run_files: Callable[[], Sequence[Path]], baseline: Callable[[], int] = lambda: 0
    ) -> None:
        """Give `plots` the context menu. `run_files` is asked for what they show when that is exported."""
        sources, source = self._sources, _Source(plots, run_files, baseline)
        sources.append(source)
        plots.destroyed.connect(lambda: sources.remove(source))
        plots.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        plots.customContextMenuRequested.connect(lambda at: self._offer(source, at))

    def ask(self) -> None:
        """Ask where to save the view that is in sight, and as what."""
        source = next((each for each in self._sources if each.widget.isVisible() and each.run_files()), None)
        if source is None:
            self._tell("There is nothing to export here: open a run, a sweep or a comparison.")
        else:
            self._ask_where(self._subject(source), list(_KINDS))

    def shut_down(self) -> None:
        """Let the files that are being written be finished."""
        self._tasks.finish()
        self._fading.stop()
        if self.dialog:
            self.dialog.reject()

    def _subject(self, source: _Source, panel: Panel | None = None) -> Subject:
        """The picture is taken now, as the user sees it, though a run may go on behind the dialog."""
        panels = source.panels()
        return Subject(
            tuple(source.run_files()), source.baseline(), panels.picture(panel) if panels else QImage()
        )

    def _offer(self, source: _Source, at: QPoint) -> None:
        panels = source.panels()
        if panels is None or not source.run_files():
            return
        place = source.widget.mapToGlobal(at)
        menu = QMenu(self._window)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        whole = self._subject(source)
        if panel := panels.panel_at(panels.mapFromGlobal(place)):
            one, title = self._subject(source, panel), printable(panel.chart.title).replace("&", "&&")
            menu.addAction(
                f"Save “{title}” as PNG…", lambda: self._ask_where(one, [".png"], panel.chart.title)
            )
        menu.addAction("Save all the plots as PNG…", lambda: self._ask_where(whole, [".png"]))
        menu.addAction("Copy all the plots", lambda: QGuiApplication.clipboard().setImage(whole.picture))
        menu.addSeparator()
        menu.addAction("Save the samples as CSV…", lambda: self._ask_where(whole, [".csv"]))
        menu.addAction("Save the report as HTML…", lambda: self._ask_where(whole, [".html"]))
        menu.popup(place)

    def _ask_where(self, subject: Subject, suffixes: list[str], part: str = "") -> None:
        if self.dialog:
            self.dialog.reject()
        stem = subject.run_files[0].stem if len(subject.run_files) == 1 else "comparison"
        self.dialog = dialog = QFileDialog(self._window, "Export", str(self._folder))
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setNameFilters([_KINDS[suffix] for suffix in suffixes])
        dialog.setDefaultSuffix(suffixes[0])
        dialog.selectFile("-".join([stem, *re.findall(r"\w+", part.lower())]) + suffixes[0])
        dialog.filterSelected.connect(
            lambda kind: dialog.setDefaultSuffix(kind.rpartition("*")[2].rstrip(")"))
        )
        dialog.fileSelected.connect(lambda name: self._write(subject, Path(name)))
        dialog.finished.connect(self._drop_dialog)
        dialog.show()

    def _drop_dialog(self) -> None:
        dialog, self.dialog = self.dialog, None
        if dialog:
            dialog.deleteLater()

    def _write(self, subject: Subject, path: Path) -> None:
        self._folder = path.parent
        self._tell(f"Writing {path}…", for_ms=None)
        self._tasks.run(
            lambda: save(subject, path),
            lambda _: self._conclude(f"Saved {path}", failed=False),
            lambda error: self._conclude(str(error), failed=True),
        )

    def _conclude(self, words: str, *, failed: bool) -> None:
        self._tell(words, for_ms=_FAILURE_MS if failed else _MESSAGE_MS, failed=failed)
        self.finished.emit(words)

    def _tell(self, words: str, *, for_ms: int | None = _MESSAGE_MS, failed: bool = False) -> None:
        message, room = self.message, self._window.rect()
        message.setText(printable(words))
        set_state(message, "failed", failed)
        message.show()
        line_px = message.fontMetrics().height()
        width_px = min(
            message.fontMetrics().horizontalAdvance(words) + 3 * line_px, room.width() - 2 * line_px
        )
        message.resize(width_px, message.heightForWidth(width_px))
        message.move((room.width() - width_px) // 2, room.height() - message.height() - 2 * line_px)
        message.raise_()
        self._fading.stop()
        if for_ms:
            self._fading.start(for_ms)
