"""Files that are dropped on the window or opened: a run is shown, and anything else proposes a job."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QFileDialog, QWidget

from ...core import units
from ...core.control.inputs import import_readers
from ...core.errors import FullboreError
from ...core.jobs.catalogue import spec_type
from ..background import Tasks
from ..forms.rail import Rail
from ..widgets.controls import label
from ..widgets.notices import Choice, Notices

if TYPE_CHECKING:
    from ...core.jobs.proposals import Proposal


class Drops(QObject):
    runs_chosen = Signal(object)  # run files
    model_chosen = Signal(object)  # its path

    def __init__(self, window: QWidget, views: QWidget, rail: Rail, notices: Notices) -> None:
        super().__init__(window)
        self.dialog: QFileDialog | None = None
        self._window, self._views, self._rail, self._notices = window, views, rail, notices
        self._tasks = Tasks(self)
        self.hint = label("Drop a corpus, model, table, script or run file.", scale=1.5, wrap=True)
        self.hint.setObjectName("dropHint")
        self.hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.hint.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.hint.setParent(views.parentWidget())
        self.hint.hide()
        window.setAcceptDrops(True)
        window.installEventFilter(self)

    def browse(self) -> None:
        if self.dialog is None:
            self.dialog = QFileDialog(self._window, "Open a run file, corpus, model, table or script")
            self.dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
            self.dialog.setNameFilters(["Any file (*)", "Run files (*.jsonl)"])
            self.dialog.filesSelected.connect(lambda names: self.take([Path(name) for name in names]))
        self.dialog.show()

    def take(self, paths: Sequence[Path]) -> None:
        def judge() -> "Proposal":
            import_readers()
            from ...core.jobs.proposals import propose

            return propose(paths)

        self._tasks.forget()
        self._tasks.run(judge, partial(self._offer, paths), self._fail)

    def shut_down(self) -> None:
        self._tasks.forget()
        if self.dialog:
            self.dialog.reject()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.DragLeave:
            self.hint.hide()
        if not isinstance(event, QDropEvent):
            return False
        paths = [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
        is_drop = event.type() == QEvent.Type.Drop
        self.hint.setGeometry(self._views.geometry())
        self.hint.setVisible(bool(paths) and not is_drop)
        self.hint.raise_()
        event.setDropAction(Qt.DropAction.CopyAction)  # after a move, the file manager would delete the file
        event.setAccepted(bool(paths))
        if paths and is_drop:
            self.take(paths)
        return True

    def _offer(self, paths: Sequence[Path], proposal: "Proposal", chosen: int = 0) -> None:
        if proposal.run_files:
            self._notices.withdraw("drop")
            self.runs_chosen.emit(list(proposal.run_files))
            return
        rail, job, far = self._rail, proposal.jobs[chosen], self._rail.hosts.host
        if far:
            rail.hosts.choose(None)
        rail.show()
        rail.choose(job["kind"])
        rail.form.take_inputs(job)
        what = paths[0].name if len(paths) == 1 else units.plural(len(paths), "file")
        text = f"{what}: {proposal.seen}. The form is set to “{_title(job)}”"
        text += f", on this machine and not {far}." if far else "."
        others = [
            Choice(
                _title(other),
                "Set the form to this job instead.",
                partial(self._offer, paths, proposal, index),
            )
            for index, other in enumerate(proposal.jobs)
            if index != chosen
        ]
        if model := job.get("model"):
            try_it = partial(self.model_chosen.emit, Path(model))
            others.insert(0, Choice("Try the model", "See its nearest words as you type.", try_it))
        self._notices.tell("drop", text, others)

    def _fail(self, error: FullboreError) -> None:
        self._notices.tell("drop", str(error), is_failure=True)


def _title(job: dict[str, Any]) -> str:
    return spec_type(job["kind"]).title
