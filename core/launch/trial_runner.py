"""Running one trial: start the job, record it until it ends or is stopped, and say how it ended."""

import os
import shutil
import signal
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from .. import units
from ..errors import mention
from ..jobs.spec import JobSpec
from ..jobs.startup import with_startup
from ..machine.description import this_machine
from ..monitor.sampler import Sampler
from ..monitor.stacks import in_process, yama
from ..progress.board import BOARD_VARIABLE, LINES_VARIABLE, TRIAL_VARIABLE, Board
from ..runs.events import (
    Detailed,
    Event,
    Failure,
    Noted,
    Output,
    PhaseBegan,
    Sample,
    Steady,
    Sweep,
    TrialEnded,
    TrialStarted,
)
from ..runs.file import RunWriter
from ..tuning.rate_window import RateWindow
from ..tuning.suspicions import EXTENDED_TRIAL_S
from .job_reports import JobReports
from .printed_progress import PrintedProgress
from .processes import python_module
from .recorder import TICK_S, measuring, record
from .remote.installing import requirement
from .running_job import KeeperReport, RunningJob
from .trial_outputs import MAX_STDOUT_BYTES, Baselines, TrialOutputs

_TUNING_TICK_S = 0.02  # the rate is read off the counters at each tick
_OVERUSE = 1.15
_NO_GENSIM = (
    f"{mention('patch_gensim', True)} had no effect: the job did not import gensim, or did so in a Python "
    "that it cannot reach, such as one in a container, or one started with -I, -E or its own PYTHONPATH."
)
_SIGNAL_LAG_S = 0.5
_TERMINATED = (None, -signal.SIGTERM, 128 + signal.SIGTERM)


class TrialRunner:
    def __init__(
        self,
        spec: JobSpec,
        sweep: Sweep | None,
        started: TrialStarted,
        writer: RunWriter,
        folder: Path,
        baselines: Baselines,
    ) -> None:
        self._started = started
        self._workers = started.workers or 0
        self._is_tuning = sweep is not None
        self._writer = writer
        self._folder = folder
        self._scratch = folder / "scratch"
        self._scratch.mkdir(parents=True)
        self._spec = spec.for_trial(self._scratch) if sweep else spec
        self._setup = self._spec.setup(workers=self._workers, scratch=self._scratch, is_trial=bool(sweep))
        self._baselines = baselines
        self._inside, self._reader = None, yama.environment() if spec.stacks else {}
        if spec.stacks and in_process.is_needed():
            self._inside = in_process.InProcessReader(folder / "stacks")
            self._reader = self._inside.environment
        self._window = None
        if sweep and spec.has_steady_rate and not (sweep.whole or self._setup.runs_whole):
            self._window = RateWindow(sweep.phase, at_least_s=EXTENDED_TRIAL_S * started.extended)
        self._board = Board.create(str(folder / "board"))
        self._printed = PrintedProgress(spec.printed_progress_pattern())
        interval_s = _TUNING_TICK_S if self._window else TICK_S
        self._reports = JobReports(self._board, self._printed, interval_s=interval_s)
        self._phase = PhaseBegan(name="starting")
        self._steady: Steady | None = None
        self._met_gensim = False

    def run(self, should_stop: Callable[[], bool]) -> TrialEnded:
        program = self._spec.program(workers=self._workers, scratch=self._scratch)
        if unprepared := self._prepare(should_stop):
            self._write(self._started)
            return self._end(unprepared)
        is_compared = self._is_tuning and self._setup.outputs is not None
        outputs = TrialOutputs(self._setup, self._scratch, self._baselines) if is_compared else None
        command = program or self._own_interpreter()
        job = RunningJob(command, self._environment(), self._printed.feed, self._surroundings(outputs))
        try:
            sampler = Sampler.of_started(job.keeper_pid, job.start.pid, self._board)
            self._started.pid, self._started.memory_basis = job.start.pid, sampler.memory_basis
            self._write(self._started, job.start.started_at)
            self._write(PhaseBegan(name="running" if program else "starting"), job.start.started_at)
            with measuring(
                sampler, self._write, stacks=self._spec.stacks, is_timed=self._is_tuning, inside=self._inside
            ) as measures:
                sources = [self._reports, *measures, job.output]
                stopped = record(job, sources, self._write, lambda: self._rate_is_known() or should_stop())
        finally:
            end = job.finish()
        stopped = stopped or _was_stopped_with_us(end, should_stop)
        for at, event in [*self._reports.take(), *job.output.take()]:
            self._write(event, at)
        if end.left and not stopped:
            message = f"The job left {end.left} of its processes running, and they were ended."
            self._write(Noted(message=message, warning=True))
        failure = None
        if job.start.start_error:
            failure = Failure(cause="bad-input", message=job.start.start_error)
        elif end.exit_code != 0 and not stopped:
            failure = self._reports.failure or job.failure(sampler.limits)
        ended = TrialEnded(
            status="cancelled" if stopped and not self._steady else "failed" if failure else "finished",
            failure=failure,
            exit_code=end.exit_code,
            cpu_s=round(max(end.cpu_s or 0, sampler.cpu_s), 6),
            items=self._reports.items(),
            # No process alone holds more than the tree, and its own mark catches a peak between samples.
            peak_memory_bytes=max(sampler.peak_memory_bytes or 0, end.largest_bytes) or None,
            steady=self._steady or (self._window and self._window.whole()),
            stopped_early=self._steady is not None,
        )
        wall_s = (end.ended_at or 0) - (job.start.started_at or 0)
        if outputs and ended.stopped_early:
            ended.output = Output(problem="cut-short")
            if self._setup.stdout:
                self._write(
                    Noted(message=f"Trials that were stopped early did not write {self._setup.stdout}.")
                )
        elif outputs and ended.status == "finished":
            is_first = not self._baselines
            ended.output = outputs.check(self._started, wall_s, should_stop)
            if is_first and (note := outputs.deliver_stdout()):
                self._write(note)
        overuse = self._overuse(ended.cpu_s or 0, wall_s)
        is_unpatched = self._setup.patches_gensim and not (self._met_gensim or stopped or failure)
        for message in filter(None, (self._setup.warning, overuse, _NO_GENSIM * is_unpatched)):
            self._write(Noted(message=message, warning=True), end.ended_at)
        return self._end(ended, end.ended_at)

    def _end(self, ended: TrialEnded, at: float | None = None) -> TrialEnded:
        self._write(ended, at)
        self._reports.close()
        self._board.close()
        shutil.rmtree(self._folder, ignore_errors=True)
        return ended

    def _prepare(self, should_stop: Callable[[], bool]) -> TrialEnded | None:
        """Run the command that comes before the trial. If that fails or is stopped, so ends the trial."""
        if not self._setup.prepare:
            return None
        surroundings = {"environment": self._setup.environment}
        job = RunningJob(self._setup.prepare, os.environ, lambda _: None, surroundings)
        try:
            stopped = record(job, [job.output], lambda *_: None, should_stop)
        finally:
            end = job.finish()
        if stopped or _was_stopped_with_us(end, should_stop):
            return TrialEnded(status="cancelled")
        if end.exit_code == 0:
            return None
        list(job.output.take())
        said = job.start.start_error or job.output.last_line.strip()[:300]
        message = f"The command of {mention('prepare')} exited with status {end.exit_code}"
        failure = Failure(
            cause="bad-input", message=message + (f": {said}" if said else "."), field="prepare"
        )
        return TrialEnded(status="failed", failure=failure)

    def _surroundings(self, outputs: TrialOutputs | None) -> dict[str, Any]:
        """A trial's standard output goes to a file of its own, so that one cut short spoils nothing."""
        setup = self._setup
        self._started.cores = setup.cores
        needs_startup = setup.cores or outputs or self._reader or setup.patches_gensim
        patching = {"FULLBORE_PATCH_GENSIM": requirement()} if setup.patches_gensim else {}
        return {
            "environment": with_startup(setup.environment | patching) if needs_startup else setup.environment,
            "cores": setup.cores and this_machine().best_cores(setup.cores),
            "stdin": setup.stdin,
            "stdout": setup.stdout and (str(outputs.stdout) if outputs else setup.stdout),
            "copy": (str(outputs.stdout), MAX_STDOUT_BYTES) if outputs and not setup.stdout else None,
        }

    def _overuse(self, cpu_s: float, wall_s: float) -> str | None:
        """A program can undo its affinity, and macOS has none."""
        if not self._setup.cores or cpu_s <= _OVERUSE * self._setup.cores * max(wall_s, 0.5):
            return None
        return f"The program was given {units.plural(self._setup.cores, 'core')}, but used more."

    def _own_interpreter(self) -> list[str]:
        spec_file = self._folder / "spec.json"
        spec_file.write_bytes(msgspec.json.encode(self._spec))
        return [*python_module("job_process"), str(spec_file), str(self._workers), str(self._scratch)]

    def _environment(self) -> dict[str, str]:
        unbuffered = {} if self._setup.stdout else {"PYTHONUNBUFFERED": "1"}  # for the log to keep up
        ours = {
            BOARD_VARIABLE: self._board.path,
            LINES_VARIABLE: self._board.lines_path,
            TRIAL_VARIABLE: str(int(self._is_tuning)),
        }
        return {**unbuffered, **os.environ, **ours, **self._reader}

    def _rate_is_known(self) -> bool:
        if self._window:
            now_s, counters = self._writer.time_s(), self._board.slots_used()
            self._steady = self._window.observe(now_s, self._phase, self._reports.items(), counters)
        return self._steady is not None

    def _write(self, event: Event, at: float | None = None) -> None:
        if isinstance(event, PhaseBegan):
            self._phase = event
        elif isinstance(event, Detailed):
            self._met_gensim |= "gensim_patched" in event.facts
        elif isinstance(event, Sample) and not self._reports.counts_itself:
            event.items = self._printed.items
        self._writer.write(event, trial=self._started.trial, at=at)


def _was_stopped_with_us(end: KeeperReport, should_stop: Callable[[], bool]) -> bool:
    """A batch scheduler signals every process at once, and a job that goes first has not failed."""
    deadline = time.perf_counter() + (_SIGNAL_LAG_S if end.exit_code in _TERMINATED else 0)
    while not should_stop() and time.perf_counter() < deadline:
        time.sleep(0.01)
    return should_stop()
