"""Demos in the terminal. What happens goes to standard error, and what came of it to standard output."""

import contextlib
import functools
import math
import os
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..control import RunHandle
from ..demos.catalogue import Demo, all_demos
from ..demos.conclusion import caveat, conclusion
from ..demos.pacing import is_prepared
from ..demos.pictures import CodeLine, changed_lines, named_lines, summary_bars, wrong_read
from ..demos.readings import factor, figures, speedup
from ..demos.runner import DemoRunner, StepRun, work_done
from ..launch.processes import STOP_SIGNALS
from .follow import follow, on_signals
from .outcome import CANCELLED, FAILED, FINISHED
from .summary import print_table

_POLL_S = 0.05
_BAR_CELLS = 40
_CODE_STYLES = {" ": "cyan", "-": "dim", "+": "bold blue", ">": "bold yellow"}


def list_demos() -> int:
    rows = [(demo.name, "yes" if is_prepared(demo) else "no", demo.summary) for demo in all_demos()]
    print_table(rows, headings=("Demo", "Prepared", "Shows"))
    Console().print(Text("\nRun one with `fullbore demo NAME`.", "dim"))
    return FINISHED


def prepare_all(demos: Sequence[Demo]) -> int:
    status = FINISHED
    for demo in demos:
        runner = DemoRunner(demo)
        with on_signals(STOP_SIGNALS, runner.cancel):
            _prepare(runner)
        if runner.is_cancelled:
            return CANCELLED
        if runner.problem:
            status = FAILED
        else:
            Console(soft_wrap=True).print(Text(f"The {demo.name} demo is prepared."))
    return status


def play(demo: Demo) -> int:
    runner = DemoRunner(demo)
    _tell(demo.problem, "bold")
    if _is_at_a_keyboard():
        _tell("Enter skips a step, and Ctrl+C ends the demo.", "dim")
        threading.Thread(target=_skip_on_enter, args=(runner,), daemon=True).start()
    with on_signals(STOP_SIGNALS, runner.cancel):
        _prepare(runner)
        for number, step in enumerate(runner.steps, 1):
            if not runner.is_cancelled:
                _tell(f"\n{number} of {len(runner.steps)}. {step.definition.caption}", "bold")
                if lines := changed_lines(runner.steps[0], step):
                    _console(stderr=True).print(_code(lines))
            _play(runner, step)
    _conclude(runner)
    if runner.is_cancelled:
        return CANCELLED
    return FAILED if any(step.state == "failed" for step in runner.steps) else FINISHED


def _prepare(runner: DemoRunner) -> None:
    told = ""
    with _alongside(runner, runner.prepare) as work, Console(stderr=True).status("") as status:
        while not work.done():
            if (task := runner.task) and task != told:
                _tell(f"Preparing {runner.demo.name}. {task}.", "dim")
                told = task
            status.update(Text(runner.phase))
            time.sleep(_POLL_S)
    if runner.problem:
        _tell(runner.problem, "red")


def _play(runner: DemoRunner, step: StepRun) -> None:
    with _alongside(runner, functools.partial(runner.play, step)) as work:
        while not (step.run_file or work.done()):
            time.sleep(_POLL_S)
        if step.run_file:
            follow(functools.partial(RunHandle, step.run_file))
    if step.state == "failed":
        _tell(str(step.problem), "red")
    elif step.state == "unavailable":
        _tell(f"Left out, as {step.problem}.", "yellow")
    elif step.reading.value and (figure := figures(runner.demo, step.reading)):
        _tell(", ".join(" ".join(part) for part in figure) + ".", "")
    if step.finding:
        _tell(f"\n{step.finding.message}", "bold")
        _console(stderr=True).print(_code(named_lines(runner.demo, step)))


def _conclude(runner: DemoRunner) -> None:
    demo, steps, console = runner.demo, runner.steps, _console(stderr=False)
    console.print()
    if any(step.run_file for step in steps):
        _print_side_by_side(demo, steps)
        _print_bars(*summary_bars(demo, steps))
    if read := wrong_read(steps):
        console.print(Text.assemble(f"\nAsked for  {read[0]}\nWas given  ", (read[1], "red")))
    console.print(Text(f"\n{conclusion(demo, steps)}", "bold"))
    if bent := caveat(steps):
        console.print(Text(bent, "yellow"))
    if lines := changed_lines(steps[0], steps[-1]):
        console.print(Text("\n").append(_code(lines)))


def _print_bars(title: str, bars: list[tuple[str, float, str]]) -> None:
    longest = max((value for _, value, _ in bars), default=0)
    if len(bars) < 2 or not longest:
        return
    console, table = Console(), Table.grid(padding=(0, 2))
    for index, (name, value, words) in enumerate(bars):
        cells = math.ceil(_BAR_CELLS * value / longest)  # so that the shortest can still be seen
        bar = Text(("#" if console.options.ascii_only else "█") * cells, "blue" if index else "dim")
        table.add_row(Text(name), Text.assemble(bar, f" {words}"))
    console.print(Text(f"\n{title}", "dim"), table, sep="\n")


def _code(lines: Sequence[CodeLine]) -> Text:
    return Text("\n").join(Text(f"  {mark} {text}", _CODE_STYLES[mark]) for mark, text in lines)


def _print_side_by_side(demo: Demo, steps: Sequence[StepRun]) -> None:
    shown = [figures(demo, step.reading) for step in steps]
    named = next((own for own, step in zip(shown, steps, strict=True) if step.reading.value), shown[0])
    rows = [(named[row].caption.capitalize(), *(own[row].value for own in shown)) for row in range(2)]
    ratios = (speedup(demo, steps[0].reading, step.reading) for step in steps)
    rows.append(("Speed", *(f"{factor(ratio)}x" if ratio else "" for ratio in ratios)))
    rows.append(
        ("Work", *(work_done(demo, step) if step.state == "finished" else step.state for step in steps))
    )
    rows.append(("Run", *(str(step.result.id) if step.result else "" for step in steps)))
    print_table(rows, headings=("", *(step.definition.title for step in steps)))


@contextlib.contextmanager
def _alongside(runner: DemoRunner, work: Callable[[], None]) -> Iterator[Future[None]]:
    """Do `work` on another thread, and wait for it at the end of the block."""
    with ThreadPoolExecutor(1) as executor:
        future = executor.submit(work)
        try:
            yield future
        except BaseException:
            runner.cancel()  # or a closed pipe would leave its job running
            raise
        future.result()


def _is_at_a_keyboard() -> bool:
    """A shell's background job must not read the terminal, which would suspend it."""
    try:
        return os.isatty(0) and (sys.platform == "win32" or os.tcgetpgrp(0) == os.getpgrp())
    except OSError:
        return False


def _skip_on_enter(runner: DemoRunner) -> None:
    with contextlib.suppress(OSError):
        while os.read(0, 1024):  # not sys.stdin, whose lock this thread would hold at exit
            for step in runner.steps:
                if step.state == "running":
                    runner.skip(step)


def _tell(words: str, style: str) -> None:
    _console(stderr=True).print(Text(words, style))


def _console(*, stderr: bool) -> Console:
    """A terminal gets its lines broken between words, and a pipe gets them whole."""
    return Console(stderr=stderr, soft_wrap=not Console(stderr=stderr).is_terminal)
