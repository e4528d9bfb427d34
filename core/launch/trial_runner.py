"""Running one trial: start the job, record it until it ends or is stopped, and say how it ended."""

import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path

import msgspec

from ..jobs.spec import JobSpec
from ..machine.cgroups import own_cgroups
from ..monitor.sampler import Sampler, probe_for
from ..progress.board import BOARD_VARIABLE, TRIAL_VARIABLE, Board
from ..runs.events import Event, Failure, Noted, PhaseBegan, TrialEnded, TrialStarted
from ..runs.file import RunWriter
from ..tuning.rate_window import RateWindow
from .causes import name_failure
from .kept_job import KeeperReport, KeptJob
from .news import News
from .processes import python_module

_TICK_S = 0.125
_TUNING_TICK_S = 0.02  # the rate is read off the counters at each tick


class TrialRunner:
    def __init__(
        self, spec: JobSpec, writer: RunWriter, folder: Path, *, number: int, workers: int, tuning: bool
    ) -> None:
        self._writer = writer
        self._folder = folder
        self._number = number
        self._workers = workers
        self._tuning = tuning
        self._scratch = folder / "scratch"
        self._scratch.mkdir(parents=True)
        self._spec = spec.for_trial(self._scratch) if tuning else spec
        self._window = RateWindow(workers) if tuning and spec.has_steady_rate else None
        self._board = Board.create(str(folder / "board"))
        self._news = News(self._board.news_path)
        self._phase = ""
        self._stopped = False
        self._steady_items_per_s: float | None = None

    def run(self, should_stop: Callable[[], bool]) -> TrialEnded:
        oom_kills = own_cgroups().oom_kills()
        program = self._spec.program(workers=self._workers, scratch=self._scratch)
        job = KeptJob(program or self._own_interpreter(), self._environment())
        try:
            probe = probe_for(job.keeper_pid)
            sampler = Sampler(probe, self._board)
            started = TrialStarted(workers=self._workers, pid=job.start.pid, memory_basis=probe.memory_basis)
            self._write(started, job.start.started_at)
            self._write(PhaseBegan(name="running" if program else "starting"), job.start.started_at)
            self._record(job, sampler, should_stop)
        finally:
            end = job.finish()
        self._take_news()
        self._take_output(job)
        if end.left_running and not self._stopped:
            message = f"The job left {end.left_running} of its processes running, and they were ended."
            self._write(Noted(message=message, warning=True))
        failure = self._failure(job, end, out_of_memory=own_cgroups().oom_kills() != oom_kills)
        cancelled = self._stopped and self._steady_items_per_s is None
        ended = TrialEnded(
            status="cancelled" if cancelled else "failed" if failure else "finished",
            failure=failure,
            exit_code=end.exit_code,
            cpu_s=round(max(end.cpu_s or 0, sampler.cpu_s), 6),
            items=self._board.items(),
            # No process alone holds more than the tree, and its own mark catches a peak between samples.
            peak_memory_bytes=max(sampler.peak_memory_bytes or 0, end.largest_bytes or 0) or None,
            steady_items_per_s=self._steady_items_per_s,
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
        ours = {BOARD_VARIABLE: self._board.path, TRIAL_VARIABLE: str(int(self._tuning))}
        return {"PYTHONUNBUFFERED": "1", **os.environ, **ours}

    def _record(self, job: KeptJob, sampler: Sampler, should_stop: Callable[[], bool]) -> None:
        tick_s = _TUNING_TICK_S if self._window else _TICK_S
        while not job.wait(max(0.0, min(tick_s, sampler.due_at - time.monotonic()))):
            self._take_news()
            if time.monotonic() >= sampler.due_at:
                at, sample = sampler.sample()
                if sample.processes:
                    self._write(sample, at)
                self._take_output(job)
            if self._stopped:
                continue
            if self._window:
                rate = self._window.observe(time.monotonic(), self._phase, self._board.items())
                self._steady_items_per_s = rate
            if self._steady_items_per_s is not None or should_stop():
                self._stopped = True
                job.stop()

    def _failure(self, job: KeptJob, end: KeeperReport, *, out_of_memory: bool) -> Failure | None:
        if job.start.start_error:
            return Failure(cause="bad-input", message=job.start.start_error)
        if self._stopped or end.exit_code == 0:
            return None
        return self._news.failure or name_failure(
            end.exit_code, last_line=job.output.last_line, out_of_memory=out_of_memory
        )

    def _take_news(self) -> None:
        for at, event in self._news.take():
            self._write(event, at)

    def _take_output(self, job: KeptJob) -> None:
        if logged := job.output.take():
            self._write(logged)

    def _write(self, event: Event, at: float | None = None) -> None:
        if isinstance(event, PhaseBegan):
            self._phase = event.name
        self._writer.write(event, trial=self._number, at=at)
