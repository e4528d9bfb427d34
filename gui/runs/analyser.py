"""Diagnosing a run without holding the window up. What takes longer than a frame goes to another process."""

from collections.abc import Callable
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from ...core.errors import FullboreError
from ...core.jobs.mentions import as_label
from ...core.results.analysis import analyse, is_quick, on_file
from ...core.results.change import previous_runs
from ...core.results.worker import Worker
from ...core.runs.recording import Recording
from ..background import Tasks


class Analyser(QObject):
    """Keeps the answer to the latest question, and works on one at a time."""

    answered = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.problem: str | None = None  # why the latest question has no answer
        self._asked: tuple[object, object] | None = None
        self._answer: tuple[object, Any] | None = None  # and what it is about
        self._worker = Worker(as_label)
        self._tasks = Tasks(self)

    @property
    def is_busy(self) -> bool:
        return self._tasks.is_busy

    def answer(
        self,
        recording: Recording,
        shown: Recording,
        trial_index: int | None,
        state: object,
        work: Callable[..., Any] = analyse,
    ) -> Any:
        """What `work` makes of `shown` in `state`, or until that is known, of an earlier state, or None.

        `shown` is `recording`, or that at an earlier time. With no `trial_index`, it is about the whole
        sweep. `work` is a function of `core.results.analysis`.
        """
        is_final = shown is recording and recording.is_over
        subject, question = (recording, trial_index), (state, is_final)
        if (subject, question) != self._asked and not self.is_busy:
            self._asked, self.problem = (subject, question), None
            is_last = is_final and work is analyse  # there will be no more to ask about this run
            compares = is_last and (trial_index is None or not recording.header.sweep)
            whole_work = partial(analyse, compares=True) if compares else work
            place = recording.path, None if is_final else shown.elapsed_s, trial_index
            ask = partial(self._worker.call, on_file, whole_work, *place, is_last=is_last)
            if not is_quick(shown.trials if trial_index is None else [shown.trials[trial_index]]):
                self._start(subject, ask)
            else:
                self._answer = subject, (quick := work(shown, trial_index))
                if compares:  # the last run may be a long one
                    self._start(subject, lambda: ask() if any(previous_runs(recording.header)) else quick)
        return self._answer[1] if self._answer and self._answer[0] == subject else None

    def take_over(self, other: "Analyser") -> None:
        self._answer, self._asked = other._answer, None if other.is_busy else other._asked

    def shut_down(self) -> None:
        self._tasks.forget()
        self._worker.close()

    def _start(self, subject: object, work: Callable[[], Any]) -> None:
        def take(answer: Any) -> None:
            self._answer = subject, answer
            self.answered.emit()

        def fail(error: FullboreError) -> None:
            self.problem = f"This run could not be diagnosed. {error}"
            self.answered.emit()

        self._tasks.run(work, take, fail)
