"""Diagnosing without holding the window up, which on many cores takes a good part of a second."""

import concurrent.futures
from collections.abc import Callable, Iterable
from concurrent.futures import Future
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from ....core.runs.trial import Trial
from ...background import in_background

_QUICK_READINGS = 3000  # of threads, which are diagnosed in some 10 ms
_AFTER_FRAME_MS = 200


def is_slow(trials: Iterable[Trial]) -> bool:
    readings = (
        min(400, len(t.samples)) * (4 + (t.samples[-1].thread_count or 0)) for t in trials if t.samples
    )
    return sum(readings) > _QUICK_READINGS


class Analysis(QObject):
    """Keeps the answer to the latest question, and works on one at a time."""

    answered = Signal()
    _finished = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._asked: tuple[object, object] | None = None
        self._answer: tuple[object, Any] | None = None  # and what it is about
        self._work: Future[Any] | None = None
        self._prepared: Callable[[], Any] | None = None
        self._finished.connect(self._take)
        # The frame that asks is painted first: beside a busy thread it would take twice as long.
        self._starter = QTimer(self, singleShot=True, interval=_AFTER_FRAME_MS)
        self._starter.timeout.connect(self._start)

    @property
    def is_busy(self) -> bool:
        return self._work is not None or self._prepared is not None

    def answer(
        self, subject: object, state: object, prepare: Callable[[], Callable[[], Any]], slow: bool
    ) -> Any:
        """The answer for `subject` in `state`, or until there is one, that for an earlier state, or None.

        `prepare` is called at once, and returns the work, which must touch nothing that may change meanwhile.
        """
        if (subject, state) != self._asked and not (slow and self._work):
            if slow:
                self._prepared = prepare()
                if not self._starter.isActive():
                    self._starter.start()
            else:
                self.shut_down()
                self._answer = subject, prepare()()
            self._asked = subject, state
        return self._answer[1] if self._answer and self._answer[0] == subject else None

    def put_off(self) -> None:
        """If work is about to start, let it wait for one more frame."""
        if self._starter.isActive():
            self._starter.start()

    def shut_down(self) -> None:
        """Wait for the work in hand, and forget it."""
        self._starter.stop()
        if self._work:
            concurrent.futures.wait([self._work])
        if self.is_busy:
            self._work = self._prepared = self._asked = None

    def _start(self) -> None:
        assert self._prepared
        self._work, self._prepared = in_background(self._prepared, self._finished.emit), None

    def _take(self, work: Future[Any]) -> None:
        if work is self._work and self._asked:
            self._work = None
            self._answer = self._asked[0], work.result()
            self.answered.emit()
