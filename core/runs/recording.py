"""A run as far as its file has been read. Live views and finished results are both drawn from this."""

import copy
from pathlib import Path
from typing import Self

from .events import Event, Failure, Header, Noted, Resumed, RunEnded, Status, TrialStarted
from .file import RunReader
from .trial import Trial


class Recording:
    def __init__(self, path: Path) -> None:
        self._reader = RunReader(path)
        self.path = path
        self.header = self._reader.header
        self.trials: list[Trial] = []
        self.notes: list[Noted] = []  # about the run as a whole
        self.status: Status = "running"
        self.failure: Failure | None = None
        self.elapsed_s = 0.0

    @property
    def is_over(self) -> bool:
        return self.status != "running" and not self.is_behind

    @property
    def is_behind(self) -> bool:
        """Whether there is more to read at once."""
        return self._reader.is_behind

    @property
    def damaged_lines(self) -> int:
        return self._reader.damaged_lines

    def is_live(self) -> bool:
        return self._reader.is_live()

    def refresh(self, *, max_bytes: int = -1) -> list[Event]:
        """Take in what has been written since the last call, or about `max_bytes` of it, and return it."""
        # Asked first: if the writer was gone by then, the read that follows sees all that it wrote.
        was_live = self.is_live()
        events = self._reader.read_new(max_bytes=max_bytes)
        for event in events:
            self._add(event)
        if self.status == "running" and not (was_live or self.is_behind):
            self.status, self.failure = "interrupted", _interruption(self.header)
            self._abandon_trial()
        return events

    def until(self, t: float) -> Self:
        """The run as it stood at a time on its clock. The copy holds still, and is not to be refreshed."""
        past = copy.copy(self)
        past.trials = [trial for trial in self.trials if trial.started.t <= t]
        past.notes = [note for note in self.notes if note.t <= t]
        if t < self.elapsed_s or not self.is_over:
            past.status, past.failure, past.elapsed_s = "running", None, min(t, self.elapsed_s)
            past.trials[-1:] = [trial.until(t) for trial in past.trials[-1:]]
        return past

    def _add(self, event: Event) -> None:
        self.elapsed_s = max(self.elapsed_s, event.t)
        if isinstance(event, RunEnded):
            self.status, self.failure = event.status, event.failure
            self._abandon_trial()
        elif isinstance(event, Resumed):
            self.status, self.failure, self.notes = "running", None, []
            self._abandon_trial()
        elif isinstance(event, TrialStarted):
            self.trials.append(Trial(event))
        elif self.trials and event.trial == self.trials[-1].started.trial:
            self.trials[-1].add(event)
        elif isinstance(event, Noted):
            self.notes.append(event)

    def _abandon_trial(self) -> None:
        if self.trials and self.trials[-1].status == "running":
            self.trials[-1].status = "interrupted"


def _interruption(header: Header) -> Failure:
    message = "The run's supervisor was killed, or its machine went down."
    if header.host:
        message = (
            f"This copy of the run broke off. The job may still be going on {header.host}: "
            f"`fullbore resume {header.id}` picks it up."
        )
    return Failure(cause="interrupted", message=message)
