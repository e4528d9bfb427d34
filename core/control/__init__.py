"""All that the window and the commands may ask of a run or a machine: start, stop, resume, the queue.

The names below are the ones for a single run. The other modules are imported by name.
"""

from .handle import (
    STOP_PATIENCE_S,
    RunHandle,
    check_stop_can_arrive,
    is_detached,
    is_own,
    is_running,
    link_problem,
    reattach,
    request_stop,
)
from .machines import machine_of
from .starting import resume, run, start, start_sweep, start_watch, tune

__all__ = [
    "STOP_PATIENCE_S",
    "RunHandle",
    "check_stop_can_arrive",
    "is_detached",
    "is_own",
    "is_running",
    "link_problem",
    "machine_of",
    "reattach",
    "request_stop",
    "resume",
    "run",
    "start",
    "start_sweep",
    "start_watch",
    "tune",
]
