"""The line above a run: which one it is, and what can be done with it."""

import contextlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QWidget

from ...core.control import is_detached
from ...core.errors import FullboreError
from ...core.jobs.catalogue import spec_from
from ...core.results.history import job_summary
from ...core.runs.recording import Recording
from ..views.history.rows import started
from ..widgets.controls import ShortLabel, button, row


class RunBar(QWidget):
    def __init__(self, **actions: Callable[[Path], object]) -> None:
        """`actions` has what each button does with the run file."""
        super().__init__()
        self._recording: Recording | None = None
        self.title = ShortLabel(role="muted")
        self.buttons = {
            name: button(text, tip, partial(self._choose, actions[name]), role="link")
            for name, text, tip in (
                ("reattach", "Reattach", "Fetch the rest of this run from its machine, and follow it."),
                ("resume", "Resume", "Go on training from the last checkpoint."),
                ("again", "Run again", "Run this job once more (F5)."),
                ("edit", "Edit", "Put this job into the form."),
                ("compare", "Compare", "Set this run beside the last of the same job."),
            )
        }
        row(*self.buttons.values(), on=self, spacing=6).insertWidget(0, self.title, 1)
        for each in self.buttons.values():
            each.hide()
        self.title.setContentsMargins(0, 3, 0, 3)  # as tall as with the buttons, so that nothing jumps

    def show_run(self, recording: Recording | None, name: str | None) -> None:
        self._recording = recording
        self.setVisible(recording is not None)
        if recording is None:
            return
        header = recording.header
        job = job_summary(header.spec, is_sweep=header.sweep is not None)
        self.title.setText("  ·  ".join(filter(None, (name, job, started(header.created)))))
        is_job = not header.is_watch
        offered = {
            "reattach": is_detached(recording),
            "resume": _has_checkpoint(recording),
            "again": is_job and recording.is_over,
            "edit": is_job,
            "compare": recording.is_over,
        }
        for key, each in self.buttons.items():
            each.setVisible(offered[key])

    def _choose(self, action: Callable[[Path], object]) -> None:
        if self._recording:
            action(self._recording.path)


def _has_checkpoint(recording: Recording) -> bool:
    """A sweep is resumed from the Tune view. Only its own machine knows whether a far run has one."""
    header = recording.header
    if header.sweep or not recording.is_over or recording.status == "finished" or is_detached(recording):
        return False
    if header.host:
        return "resume" in header.spec
    with contextlib.suppress(FullboreError, OSError):
        return bool(spec_from(header.spec).resumed(header.folder))
    return False
