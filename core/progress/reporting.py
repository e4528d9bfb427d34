"""The job's side of a run: counting, phases, and news for the run file."""

from __future__ import annotations

import contextlib
import logging
import math
import os
import threading
from collections.abc import Iterator
from typing import Any, Protocol

from ..errors import spell
from .board import BOARD_VARIABLE, CELLS, FREE, ITEMS, STATE, TRIAL_VARIABLE, Board

# Phases that surround the work itself. They are never a run's main phase, and tuning leaves them out.
PREPARATION = frozenset(
    {"starting", "compiling", "reading", "vocabulary", "staging", "indexing", "warm-up"}
    | {"auditing", "checkpoint", "evaluating", "saving"}
)


class Listener(Protocol):
    """What `reporting` needs of a board. A progress bar stands in for one outside a run."""

    def claim(self) -> memoryview | None: ...
    def items(self) -> int: ...
    def post(self, event: str, **fields: Any) -> None: ...


class _Slot:
    """A thread's hold on its cells, which it gives up when it ends."""

    def __init__(self, board: Listener | None) -> None:
        self._pid = os.getpid()
        self.cells = memoryview(bytearray(CELLS * 8)).cast("q")
        with contextlib.suppress(OSError):
            self.cells = (board.claim() if board else None) or self.cells

    def __del__(self, getpid: Any = os.getpid, state: int = STATE, free: int = FREE) -> None:
        # A forked child drops its copies of the parent's slots, which are still in use. The defaults
        # outlive this module's globals at exit.
        if self._pid == getpid():
            self.cells[state] = free


def connect() -> None:
    """Join the run that the environment names, if any. Done on import, and again in a forked child."""
    global _board, _thread
    _thread = threading.local()
    try:
        _board = Board(os.environ[BOARD_VARIABLE])
    except (KeyError, OSError, ValueError):
        _board = None


_board: Listener | None
_thread: threading.local
_phase: tuple[str, int | None, str] = ("running", None, "items")
connect()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=connect)


def in_run() -> bool:
    return isinstance(_board, Board)


def is_counted() -> bool:
    """Whether a run or a progress bar reads the counts."""
    return _board is not None


def listener() -> Listener | None:
    return _board


@contextlib.contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Report to `listener` meanwhile, unless a run or another listener has the reports."""
    global _board, _thread
    if _board is not None:
        yield
        return
    _board, _thread = listener, threading.local()
    try:
        yield
    finally:
        _board, _thread = None, threading.local()


def is_trial() -> bool:
    """Whether this is a tuning trial, which may be stopped at any moment and should write no real output."""
    return os.environ.get(TRIAL_VARIABLE) == "1"


def slot() -> memoryview:
    """The calling thread's own int64 cells (see `board`), which native code can write without the GIL.

    The thread shows as a worker from its first call. Outside a run the cells are private memory.
    """
    try:
        return _thread.slot.cells
    except AttributeError:
        _thread.slot = _Slot(_board)
        return _thread.slot.cells


def release_slot() -> None:
    """Stop showing the calling thread as a worker. What it has counted stays counted."""
    vars(_thread).pop("slot", None)


def advance(n: int = 1) -> None:
    """Count `n` more items as done. Call it from any thread or process of the job."""
    if _board is not None:
        slot()[ITEMS] += int(n)


def phase(name: str, *, total: int | None = None, unit: str = "items") -> contextlib.ExitStack:
    """Begin a named phase, which lasts until the next one. `total` items, if known, give the time left.

    In a `with` statement, the previous phase comes back at the end of the block.
    """
    block = contextlib.ExitStack()
    block.callback(_begin, _phase[0], None, _phase[2])
    _begin(str(name), None if total is None else int(total), unit)
    return block


def _begin(name: str, total: int | None, unit: str) -> None:
    global _phase
    _phase = (name, total, unit)
    if _board is not None:
        _board.post("phase", name=name, total=total, unit=unit, items=_board.items())


def _post(event: str, **fields: Any) -> None:
    if _board is not None:
        _board.post(event, **fields)


def note(message: str, *, warning: bool = False) -> None:
    """Tell the user one sentence. Outside a run it goes to the `fullbore` logger."""
    _post("note", message=message, warning=warning)
    if not in_run():
        logging.getLogger("fullbore").log(logging.WARNING if warning else logging.INFO, "%s", spell(message))


def details(**facts: Any) -> None:
    """Add facts to the result's `details`. A name that ends in `_s` or `_bytes` is shown in that unit."""
    _post("details", facts=facts)


def metric(name: str, value: float) -> None:
    """Add a point to a curve over time, such as "loss". A few a second are enough."""
    if math.isfinite(value):
        _post("metric", name=name, value=float(value))


def audit(*, expected: int, missed: int, repeated: int, unit: str) -> None:
    """Report how many of the expected things, as really counted, were left out or came more than once."""
    _post("audit", expected=expected, missed=missed, repeated=repeated, unit=unit)


def finding(
    cause: str, message: str, *, evidence: dict[str, Any], advice: str, action: dict[str, Any] | None = None
) -> None:
    """Report something that the job found out about itself. `action` holds changes to its spec."""
    _post("finding", cause=cause, message=message, evidence=evidence, advice=advice, action=action)


def failure(message: str, *, bad_input: bool = False, field: str | None = None) -> None:
    """Name the reason why this process is about to exit with an error."""
    _post("failure", cause="bad-input" if bad_input else "exception", message=message, field=field)
