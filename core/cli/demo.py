"""Demos in the terminal. What happens goes to standard error, and what came of it to standard output."""

import contextlib
import functools
import os
import sys
import textwrap
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from rich.console import Console
from rich.text import Text

from ..control import RunHandle
from ..demos.catalogue import Demo, all_demos
from ..demos.conclusion import caveat, conclusion, diagnosis
from ..demos.pacing import is_prepared
from ..demos.performance import Act, Performance, work_done
from ..demos.readings import factor, figures, speedup
from ..launch.processes import STOP_SIGNALS
from ..results.result import SweepResult
from ..results.wording import curve_table
from .follow import follow, on_signals
from .outcome import CANCELLED, FAILED, FINISHED
from .summary import print_table

_POLL_S = 0.05


def list_demos() -> int:
    rows = [(demo.name, "yes" if is_prepared(demo) else "no", demo.summary) for demo in all_demos()]
    print_table(rows, headings=("Demo", "Prepared", "Shows"))
    Console().print(Text("\nRun one with `fullbore demo NAME`.", "dim"))
    return FINISHED


def prepare_all(demos: Sequence[Demo]) -> int:
    status = FINISHED
    for demo in demos:
        performance = Performance(demo)
        with on_signals(STOP_SIGNALS, performance.cancel):
            _prepare(performance)
        if performance.is_cancelled:
            return CANCELLED
        if performance.problem:
            status = FAILED
        else:
            Console(soft_wrap=True).print(Text(f"The {demo.name} demo is prepared."))
    return status


def play(demo: Demo) -> int:
    performance = Performance(demo)
    _tell(demo.problem, "bold")
    if _is_at_a_keyboard():
        _tell("Enter skips a step, and Ctrl+C ends the demo.", "dim")
        threading.Thread(target=_skip_on_enter, args=(performance,), daemon=True).start()
    with on_signals(STOP_SIGNALS, performance.cancel):
        _prepare(performance)
        for number, act in enumerate(performance.acts, 1):
            if not performance.is_cancelled:
                _tell(f"\n{number} of {len(performance.acts)}. {act.step.caption}", "bold")
                if act.step.code:
                    _tell(textwrap.indent(act.step.code, "    "), "cyan")
            _play(performance, act)
    _conclude(performance)
    if performance.is_cancelled:
        return CANCELLED
    return FAILED if any(act.state == "failed" for act in performance.acts) else FINISHED


def _prepare(performance: Performance) -> None:
    told = ""
    with _alongside(performance, performance.prepare) as work, Console(stderr=True).status("") as status:
        while not work.done():
            if (task := performance.task) and task != told:
                _tell(f"Preparing {performance.demo.name}. {task}.", "dim")
                told = task
            status.update(Text(performance.phase))
            time.sleep(_POLL_S)
    if performance.problem:
        _tell(performance.problem, "red")


def _play(performance: Performance, act: Act) -> None:
    with _alongside(performance, functools.partial(performance.play, act)) as work:
        while not (act.run_file or work.done()):
            time.sleep(_POLL_S)
        if act.run_file:
            follow(functools.partial(RunHandle, act.run_file))
    if act.state == "failed":
        _tell(str(act.problem), "red")
    elif act.state == "unavailable":
        _tell(f"Left out, as {act.problem}.", "yellow")
    elif act.reading.value and (figure := figures(performance.demo, act.reading)):
        _tell(", ".join(" ".join(part) for part in figure) + ".", "")


def _conclude(performance: Performance) -> None:
    demo, acts, console = performance.demo, performance.acts, _console(stderr=False)
    console.print()
    if isinstance(acts[0].result, SweepResult):
        headings, points = curve_table(acts[0].result)
        if points:
            print_table(points, headings=headings)
    elif any(act.run_file for act in acts):
        _print_side_by_side(demo, acts)
    console.print(Text(f"\n{conclusion(demo, acts)}", "bold"))
    if bent := caveat(acts):
        console.print(Text(bent, "yellow"))
    if demo.measure == "tuning" and (found := diagnosis(acts[0])):
        console.print(Text.assemble((f"{found[0]}: ", "yellow"), found[1]))


def _print_side_by_side(demo: Demo, acts: Sequence[Act]) -> None:
    shown = [figures(demo, act.reading) for act in acts]
    named = next((own for own, act in zip(shown, acts, strict=True) if act.reading.value), shown[0])
    rows = [(named[row].caption.capitalize(), *(own[row].value for own in shown)) for row in range(2)]
    ratios = (speedup(demo, acts[0].reading, act.reading) for act in acts)
    rows.append(("Speed", *(f"{factor(ratio)}x" if ratio else "" for ratio in ratios)))
    rows.append(("Work", *(work_done(demo, act) if act.state == "finished" else act.state for act in acts)))
    rows.append(("Run", *(str(act.result.id) if act.result else "" for act in acts)))
    print_table(rows, headings=("", *(act.step.title for act in acts)))


@contextlib.contextmanager
def _alongside(performance: Performance, work: Callable[[], None]) -> Iterator[Future[None]]:
    """Do `work` on another thread, and wait for it at the end of the block."""
    with ThreadPoolExecutor(1) as executor:
        future = executor.submit(work)
        try:
            yield future
        except BaseException:
            performance.cancel()  # or a closed pipe would leave its job running
            raise
        future.result()


def _is_at_a_keyboard() -> bool:
    """A shell's background job must not read the terminal, which would suspend it."""
    try:
        return os.isatty(0) and (sys.platform == "win32" or os.tcgetpgrp(0) == os.getpgrp())
    except OSError:
        return False


def _skip_on_enter(performance: Performance) -> None:
    with contextlib.suppress(OSError):
        while os.read(0, 1024):  # not sys.stdin, whose lock this thread would hold at exit
            for act in performance.acts:
                if act.state == "running":
                    performance.skip(act)


def _tell(words: str, style: str) -> None:
    _console(stderr=True).print(Text(words, style))


def _console(*, stderr: bool) -> Console:
    """A terminal gets its lines broken between words, and a pipe gets them whole."""
    return Console(stderr=stderr, soft_wrap=not Console(stderr=stderr).is_terminal)
