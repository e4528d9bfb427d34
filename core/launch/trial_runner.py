"""Running one trial: start the job, record it until it ends or is stopped, and say how it ended."""

import os
import shutil
import signal
import time
from collections.abc import Callable
from pathlib import Path

import msgspec

from ..jobs.spec import JobSpec
from ..monitor.sampler import Sampler, probe_for
from ..progress.board import BOARD_VARIABLE, TRIAL_VARIABLE, Board
from ..runs.events import Event, Failure, Noted, PhaseBegan, Steady, Sweep, TrialEnded, TrialStarted
from ..runs.file import RunWriter
from ..tuning.rate_window import RateWindow
from .causes import name_failure
from .kept_job import KeeperReport, KeptJob
from .news import News
from .printed_progress import PrintedProgress
from .processes import python_module

_TICK_S = 0.125
_TUNING_TICK_S = 0.02  # the rate is read off the counters at each tick
_SIGNAL_LAG_S = 0.5
_TERMINATED = (None, -signal.SIGTERM, 128 + signal.SIGTERM)


class TrialRunner:
    def __init__(
        self, spec: JobSpec, sweep: Sweep | None, started: TrialStarted, writer: RunWriter, folder: Path
    ) -> None:
        self._started = started
        self._number = started.trial
        self._workers = started.workers or 0
        self._is_tuning = sweep is not None
        self._writer = writer
        self._folder = folder
        self._scratch = folder / "scratch"
        self._scratch.mkdir(parents=True)
        self._spec = spec.for_trial(self._scratch) if sweep else spec
        self._window = RateWindow(sweep.phase) if sweep and spec.has_steady_rate and not sweep.whole else None
        self._board = Board.create(str(folder / "board"))
        self._news = News(self._board.news_path)
        self._printed = PrintedProgress(spec.printed_progress_pattern())
        self._counts_itself = False
        self._phase = PhaseBegan(name="starting")
        self._stopped = False
        self._steady: Steady | None = None

    def run(self, should_stop: Callable[[], bool]) -> TrialEnded:
        program = self._spec.program(workers=self._workers, scratch=self._scratch)
        job = KeptJob(program or self._own_interpreter(), self._environment(), self._printed.feed)
        try:
            probe = probe_for(job.keeper_pid)
            sampler = Sampler(probe, self._board, job_pid=job.start.pid)
            self._started.pid, self._started.memory_basis = job.start.pid, probe.memory_basis
            self._write(self._started, job.start.started_at)
            self._write(PhaseBegan(name="running" if program else "starting"), job.start.started_at)
            self._record(job, sampler, should_stop)
        finally:
            end = job.finish()
        self._stopped = self._stopped or _was_stopped_with_us(end, should_stop)
        self._take_news()
        self._take_output(job)
        if end.left_running and not self._stopped:
            message = f"The job left {end.left_running} of its processes running, and they were ended."
            self._write(Noted(message=message, warning=True))
        failure = self._failure(job, end, sampler)
        ended = TrialEnded(
            status="cancelled" if self._stopped and not self._steady else "failed" if failure else "finished",
            failure=failure,
            exit_code=end.exit_code,
            cpu_s=round(max(end.cpu_s or 0, sampler.cpu_s), 6),
            items=self._items(),
            # No process alone holds more than the tree, and its own mark catches a peak between samples.
            peak_memory_bytes=max(sampler.peak_memory_bytes or 0, end.largest_bytes or 0) or None,
            steady=self._steady or (self._window and self._window.whole()),
            stopped_early=self._steady is not None,
        )
        self._write(ended, end.ended_at)
        self._news.close()
        shutil.rmtree(self._folder, ignore_errors=True)
        return ended

    def _own_interpreter(self) -> list[str]:
        spec_file = self._folder / "spec.json"
        spec_file.write_bytes(msgspec.json.encode(self._spec))
        return [*python_module("job_process"), str(spec_file), str(self._workers), str(self._scratch)]

    def _environment(self) -> dict[str, str]:
        ours = {BOARD_VARIABLE: self._board.path, TRIAL_VARIABLE: str(int(self._is_tuning))}
        return {"PYTHONUNBUFFERED": "1", **os.environ, **self._spec.environment(self._workers), **ours}

    def _record(self, job: KeptJob, sampler: Sampler, should_stop: Callable[[], bool]) -> None:
        tick_s = _TUNING_TICK_S if self._window else _TICK_S
        while not job.wait(max(0.0, min(tick_s, sampler.due_at - time.monotonic()))):
            self._take_news()
            if time.monotonic() >= sampler.due_at:
                at, sample = sampler.sample()
                sample.items = sample.items if self._counts_itself else self._items()
                if sample.processes:
                    self._write(sample, at)
                self._take_output(job)
            if self._stopped:
                continue
            if self._window:
                now_s, counters = self._writer.time_s(), self._board.slots_used()
                self._steady = self._window.observe(now_s, self._phase, self._items(), counters)
            if self._steady or should_stop():
                self._stopped = True
                job.stop()

    def _items(self) -> int:
        return self._board.items() if self._counts_itself else self._printed.items

    def _failure(self, job: KeptJob, end: KeeperReport, sampler: Sampler) -> Failure | None:
        if job.start.start_error:
            return Failure(cause="bad-input", message=job.start.start_error)
        if self._stopped or end.exit_code == 0:
            return None
        return self._news.failure or name_failure(end.exit_code, job.output.last_line, sampler.limits)

    def _take_news(self) -> None:
        """A job that reports its own progress is believed over whatever it prints."""
        news = list(self._news.take())
        if not self._counts_itself and (
            self._board.items() or any(isinstance(e, PhaseBegan) for _, e in news)
        ):
            self._counts_itself = True
            if self._printed.items and self._board.items():
                self._write(PhaseBegan(name="running"))
        while self._printed.phases and not self._counts_itself:
            news.append(self._printed.phases.popleft())
        for at, event in news:
            self._write(event, at)

    def _take_output(self, job: KeptJob) -> None:
        if logged := job.output.take():
            self._write(logged)

    def _write(self, event: Event, at: float | None = None) -> None:
        if isinstance(event, PhaseBegan):
            self._phase = event
        self._writer.write(event, trial=self._number, at=at)


def _was_stopped_with_us(end: KeeperReport, should_stop: Callable[[], bool]) -> bool:
    """A batch scheduler signals every process at once, and a job that goes first has not failed."""
    deadline = time.monotonic() + (_SIGNAL_LAG_S if end.exit_code in _TERMINATED else 0)
    while not should_stop() and time.monotonic() < deadline:
        time.sleep(0.01)
    return should_stop()
