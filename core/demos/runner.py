"""Playing a demo: preparing it, and running each step as a real job within the demo's time."""

import contextlib
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from .. import control, units
from ..errors import FullboreError
from ..jobs.catalogue import job, spec_from
from ..jobs.spec import JobSpec
from ..results.history import delete_run, rename_run
from ..results.result import RunResult, result_of
from ..runs.events import Finding
from ..runs.recording import Recording
from ..runs.trial import Trial
from ..storage.atomic import replacing
from ..storage.cache import Entry
from . import data
from .catalogue import Demo, Step
from .pacing import Timing, known_paces, pace_of, save_paces, size_for
from .readings import Reading, reading_of

State = Literal["waiting", "running", "finished", "out of time", "skipped", "failed", "unavailable"]

_POLL_S = 0.1
_FAILURES = (FullboreError, OSError, RuntimeError)  # the last two if no process can be started
_PATIENCE = 3  # times its planned work, for a step that measures nothing unless it finishes


@dataclass
class StepRun:
    """One run of a step. `state` is set last, so whoever sees it may read the rest."""

    definition: Step
    state: State = "waiting"
    run_file: Path | None = None
    size: int | None = None
    reading: Reading = field(default_factory=Reading)  # kept up to date while it runs
    result: RunResult | None = None
    problem: str | None = None  # why it failed, or is unavailable
    is_unwanted: bool = False

    @property
    def is_over(self) -> bool:
        return self.state not in ("waiting", "running")

    @property
    def finding(self) -> Finding | None:
        """The one to show, for a step that shows one: the first that names a line, or else the first."""
        found = self.result.findings if self.result and self.definition.shows_finding else []
        return min(found, key=lambda each: not any(place.line for place in each.where), default=None)


def work_done(demo: Demo, step: StepRun) -> str:
    """How much work a step was given, such as "12 epochs". The steps need not have the same."""
    size = step.result.spec.get(demo.size_option or "") if step.result and step.result.spec else None
    if not (size and demo.size_option):
        return ""
    return f"{units.count(size)} {demo.size_option.removesuffix('s') if size == 1 else demo.size_option}"


class DemoRunner:
    """One showing of a demo. `prepare` and `play` block, and return only once their jobs are gone.

    Another thread may read the attributes meanwhile, and call `skip` and `cancel`.
    """

    def __init__(self, demo: Demo, timing: Timing | None = None) -> None:
        self.demo = demo
        self.steps = [StepRun(step) for step in demo.steps]
        self.task = ""  # what the preparation is doing
        self.phase = ""  # and how far that has got
        self.problem: str | None = None  # what went wrong in the preparation
        self.is_ready = False  # the preparation is over, however it went
        self.is_cancelled = False
        self.spent_s = 0.0  # in `prepare` and `play`. A pause between steps is the presenter's own time.
        self._timing = timing or Timing()
        self._data: Entry | None = None
        self._paces: dict[str, float] = {}

    def prepare(self) -> None:
        """Write the data and rehearse the steps, which compiles and times them, unless that has been done."""
        with self._timed():
            try:
                self._paces = known_paces(self.demo)
                self._write_data()
                for step in self.steps:
                    if (
                        step.definition.first_size
                        and step.definition.title not in self._paces
                        and not step.definition.obstacle
                    ):
                        self._rehearse(step, step.definition.first_size * self.demo.worker_count())
            except _FAILURES as error:
                self.problem = str(error)
            finally:
                self.task = self.phase = ""
                self.is_ready = True

    def play(self, step: StepRun) -> None:
        """Run a step, after `prepare`. What goes wrong is not raised, but left in the step."""
        if step.definition.obstacle:
            step.problem, step.state = step.definition.obstacle, "unavailable"
        elif self.is_cancelled or step.is_unwanted:
            step.state = "skipped"
        elif self.demo.data and self._data is None:
            step.problem, step.state = self.problem, "failed"
        else:
            step.state = "running"
            with self._timed():
                try:
                    step.state = self._run(step)
                except _FAILURES as error:
                    step.problem, step.state = str(error), "failed"

    def skip(self, step: StepRun) -> None:
        """Stop a step, or leave it out if it has not begun."""
        step.is_unwanted = True

    def cancel(self) -> None:
        """Stop whatever runs, and start nothing more."""
        self.is_cancelled = True

    def _write_data(self) -> None:
        if self.demo.data is None:
            return
        wanted = (self.demo.data, self.demo.worker_count())
        self._data = data.find(*wanted)
        if self._data is None:
            self._run_quietly("Writing the data", job("command", *data.program(*wanted)), lambda trial: False)
            self._data = data.find(*wanted)

    def _rehearse(self, step: StepRun, size: int) -> None:
        def has_enough(trial: Trial) -> bool:
            counting_s = sum(s.duration_s for s in trial.spans if s.name == self.demo.phase and s.items)
            return spec.has_steady_rate and counting_s >= self._timing.rehearsal_s

        try:
            spec = self._spec(step.definition, size)
            task = f"Rehearsing {step.definition.subject}"
            trial = self._run_quietly(task, spec, lambda trial: step.is_unwanted or has_enough(trial))
        except FullboreError as error:  # the other steps may still be worth showing
            self.problem = self.problem or str(error)
            return
        if trial and (trial.status == "finished" or has_enough(trial)):
            self._learn(step.definition, spec, trial, size)

    def _run_quietly(self, task: str, spec: JobSpec, is_enough: Callable[[Trial], bool]) -> Trial | None:
        """Run a job of the preparation. It stays in the history only if it fails."""
        if self.is_cancelled:
            return None
        self.task, self.phase = task, "starting"

        def should_stop(recording: Recording) -> bool:
            trial = recording.trials[-1] if recording.trials else None
            self.phase = trial.spans[-1].name if trial and trial.spans else self.phase
            return trial is not None and is_enough(trial)

        recording = self._follow(control.start(spec), task[0].lower() + task[1:], should_stop)
        if recording.status not in ("finished", "cancelled"):
            raise FullboreError(f"{task} failed: {result_of(recording).error}")
        with contextlib.suppress(FullboreError):
            delete_run(recording.path)
        return recording.trials[-1] if recording.trials else None

    def _run(self, step: StepRun) -> State:
        steps_left = sum(not other.is_over for other in self.steps)
        share_s = (self._timing.total_s - self.spent_s) / steps_left
        work_s, deadline = self._timing.work_s(share_s), time.monotonic() + share_s
        if pace := self._paces.get(step.definition.title):
            step.size = min(size_for(pace, self.steps[0].size, work_s, self._timing), self.demo.largest_size)
        elif step.definition.first_size:
            step.size = step.definition.first_size * self.demo.worker_count()
        spec = self._spec(step.definition, step.size)
        is_steady = spec.has_steady_rate and self.demo.measure != "wall-time"
        least_s = self._timing.shortest_s if is_steady else _PATIENCE * work_s

        def should_stop(recording: Recording) -> bool:
            step.reading = reading_of(self.demo, recording, is_steady=is_steady)
            has_worked = any(trial.working_s() >= least_s for trial in recording.trials)
            return step.is_unwanted or (has_worked and time.monotonic() > deadline)

        if self.demo.script and self._data:  # each step has the same file, as when a user edits it
            with replacing(self._data.path / self.demo.script) as draft:
                draft.write_text(self.demo.script_for(step.definition), "utf-8")
        handle = control.start(spec)
        step.run_file = handle.run_file
        recording = self._follow(handle, step.definition.title, should_stop)
        step.reading = reading_of(self.demo, recording, is_steady=is_steady)
        state = self._outcome(step, recording)
        # The rate so far of a step that ran out of time is rough, but makes its next run shorter.
        if step.size and recording.trials and state in ("finished", "out of time"):
            self._learn(step.definition, spec, recording.trials[-1], step.size)
        return state

    def _follow(
        self, handle: control.RunHandle, name: str, should_stop: Callable[[Recording], bool]
    ) -> Recording:
        recording, is_stopping = Recording(handle.run_file), False
        try:
            with contextlib.suppress(FullboreError):  # a name is not worth a failed demo
                rename_run(handle.run_file, f"Demo {self.demo.name}: {name}")
            recording.refresh()
            while not recording.is_over:
                if (should_stop(recording) or self.is_cancelled) and not is_stopping:
                    is_stopping = True
                    control.request_stop(recording)
                time.sleep(_POLL_S)
                recording.refresh()
        except BaseException:
            handle.stop()
            raise
        if recording.status == "cancelled" and not is_stopping:
            self.cancel()  # by Ctrl+C or `fullbore stop`, whose user does not want the next job to start
        return recording

    def _outcome(self, step: StepRun, recording: Recording) -> State:
        step.result = result_of(recording)
        step.problem = step.result.error
        if recording.status == "cancelled":
            return "skipped" if step.is_unwanted or self.is_cancelled else "out of time"
        return "finished" if recording.status == "finished" else "failed"

    def _spec(self, step: Step, size: int | None) -> JobSpec:
        return spec_from(self.demo.record(step, self._data.path if self._data else None, size))

    def _learn(self, step: Step, spec: JobSpec, trial: Trial, size: int) -> None:
        if pace := pace_of(trial, self.demo.phase, size, is_steady=spec.has_steady_rate):
            self._paces[step.title] = pace
            save_paces(self.demo, self._paces)

    @contextlib.contextmanager
    def _timed(self) -> Iterator[None]:
        began = time.monotonic()
        try:
            yield
        finally:
            self.spent_s += time.monotonic() - began
