"""Following a run on standard error: a live display in a terminal, and plain lines anywhere else."""

import bisect
import contextlib
import math
import signal
import time
from collections.abc import Callable, Iterable, Iterator

from rich.columns import Columns
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from .. import units
from ..control import STOP_PATIENCE_S, RunHandle, check_stop_can_arrive, link_problem, request_stop
from ..results.live import LiveDiagnosis, now_of, sweep_done_share, sweep_position, trial_name
from ..results.result import RunResult, result_of
from ..runs.events import Event, Logged, PhaseBegan, Resumed, TrialEnded
from ..runs.recording import Recording
from ..runs.trial import log_lines
from ..tuning.sweep_state import SweepState

_POLL_S = 0.1
_PLAIN_INTERVAL_S = 10.0
_MAX_METERS = 16  # with more cores than this, each gets one character
_LEVELS = " ▁▂▃▄▅▆▇█"


@contextlib.contextmanager
def on_signals(numbers: Iterable[int], action: Callable[[], object]) -> Iterator[None]:
    with contextlib.ExitStack() as handlers:
        for number in numbers:
            handlers.callback(signal.signal, number, signal.signal(number, lambda *_: action()))
        yield


def follow(launch: Callable[[], RunHandle], *, notice: str = "") -> RunResult:
    """Start a run and show it until it is over. Ctrl+C and SIGTERM stop it."""
    signals: list[bool] = []
    with on_signals((signal.SIGINT, signal.SIGTERM), lambda: signals.append(True)):
        return _follow(launch(), notice, signals)


def _follow(handle: RunHandle, notice: str, signals: list[bool]) -> RunResult:
    console = Console(stderr=True, highlight=False)
    if notice:
        console.out(notice)
    recording = Recording(handle.run_file)
    reported_at, diagnosis = time.monotonic(), LiveDiagnosis()
    stopped_at, known_problem = math.inf, None
    with Live(console=console, auto_refresh=False, transient=True, redirect_stdout=False) as live:
        while not recording.is_over:
            time.sleep(_POLL_S)
            if signals:
                request_stop(recording)
                signals.clear()
                stopped_at = time.monotonic() - (STOP_PATIENCE_S if stopped_at < math.inf else 0)
            if time.monotonic() >= stopped_at + STOP_PATIENCE_S:
                check_stop_can_arrive(recording)
            if (problem := link_problem(recording)) != known_problem:
                console.out(problem or f"Connected to {recording.header.host} again.")
                known_problem = problem
            events = recording.refresh()
            resumed = [index for index, event in enumerate(events) if isinstance(event, Resumed)]
            events = events[max(resumed, default=0) :]  # what came before is no news
            if lines := [line for event in events for line in _lines(event, recording, console.is_terminal)]:
                console.out("\n".join(lines))
            if console.is_terminal and events:
                live.update(_display(recording, diagnosis), refresh=True)
            elif not console.is_terminal and time.monotonic() - reported_at >= _PLAIN_INTERVAL_S:
                reported_at = time.monotonic()
                console.out(f"[{units.duration(recording.elapsed_s)}] " + ", ".join(_figures(recording)))
    return result_of(recording)


def _lines(event: Event, recording: Recording, is_terminal: bool) -> list[str]:
    """What stays on the screen: a run's output, or a line for each trial of a sweep."""
    if recording.header.sweep is None:
        if isinstance(event, PhaseBegan) and not is_terminal:
            spans = recording.trials[-1].spans
            earlier = bisect.bisect_left(spans, event.t, key=lambda span: span.start_s)
            is_new = not earlier or spans[earlier - 1].name != event.name
            return [f"[{units.duration(event.t)}] {event.name}"] if is_new else []
        return log_lines(event) if isinstance(event, Logged) else []
    if not isinstance(event, TrialEnded):
        return []
    trial = next(trial for trial in recording.trials if trial.ended is event)
    so_far = recording.trials[: (trial.started.trial or 0) + 1]
    state = SweepState(so_far, recording.header.sweep, recording.header.machine)
    outcome = event.status
    if event.status == "finished" and state.observations and (speed := state.observations[-1].speed):
        outcome = state.curve.describe(speed)
    line = f"{trial_name(recording, trial)}: {outcome}"
    if len(state.curve.points) > 1 and not state.to_confirm and (pick := state.curve.recommended()):
        line += f". Best so far: {state.curve.name(pick)}"
        line += ", since other counts change the output" if state.output.wrong else ""
    return [line]


def _figures(recording: Recording) -> list[str]:
    now = now_of(recording.trials[-1] if recording.trials else None)
    figures = [now.phase if now.done_share is None else f"{now.phase} {now.done_share:.0%}"]
    if now.left_s is not None and recording.header.sweep is None:
        figures.append(f"{units.duration(round(now.left_s))} left")
    if now.items_per_s is not None:
        figures.append(units.rate(now.items_per_s, now.unit))
    if now.busy_cores is not None:
        figures.append(units.cores(now.busy_cores, recording.header.machine.usable_cores))
    if now.memory_bytes is not None:
        figures.append(units.size(now.memory_bytes))
    return figures


def _display(recording: Recording, diagnosis: LiveDiagnosis) -> RenderableType:
    trial = recording.trials[-1] if recording.trials else None
    phase, *figures = _figures(recording)
    share = now_of(trial).done_share
    if recording.header.sweep:
        share = sweep_done_share(recording)
        phase, figures = sweep_position(recording, trial), [now_of(trial).phase, *figures]
    row = Table.grid(padding=(0, 2))
    bar = ProgressBar(
        total=None if share is None else 1, completed=share or 0, width=30, complete_style="cyan"
    )
    row.add_row(Text(phase, "bold"), bar)
    parts: list[RenderableType] = [row, Text("  ·  ".join(figures))]
    if trial and trial.samples and (load := trial.samples[-1].core_load):
        parts.append(
            _core_meters(recording.header.machine.allowed_cores, load, trial.samples[-1].job_load or load)
        )
    parts += [
        Text(f"{found.cause}: {found.message}", "dim") for found in diagnosis.findings(recording, trial)[:1]
    ]
    return Group(*parts)


def _core_meters(cores: tuple[int, ...], load: list[int], job_load: list[int]) -> RenderableType:
    """The job's load in colour, and other programs' in grey."""
    if len(cores) > _MAX_METERS:
        return Text.assemble(
            ("cores ", "dim"), ("".join(_LEVELS[round(own * 0.08)] for own in job_load), "cyan")
        )
    meters = []
    for core, busy, own in zip(cores, load, job_load, strict=True):
        filled, all_filled = round(own / 5), round(busy / 5)
        bar = [("█" * filled, "cyan"), ("▒" * (all_filled - filled), "dim"), ("·" * (20 - all_filled), "dim")]
        meters.append(Text.assemble((f"core {core:<3}", "dim"), *bar, f"{own:4}%"))
    return Columns(meters, padding=(0, 3))
