"""The fresh interpreter in which a built-in job executes.

Usage: python -m fullbore.core.launch.job_process SPEC_FILE WORKERS SCRATCH
"""

import faulthandler
import json
import os
import signal
import sys
import traceback
from pathlib import Path
from typing import NoReturn

from ..errors import FullboreError
from ..jobs.catalogue import spec_from
from ..progress import reporting
from .system import system


class _Terminated(KeyboardInterrupt):
    """A request to stop, raised like Ctrl+C so that drafts and half-built cache entries are removed."""


def _raise_terminated(*_: object) -> NoReturn:
    _restore_default()
    raise _Terminated


def _restore_default() -> None:
    signal.signal(system.STOP_REQUEST, signal.SIG_DFL)


def execute(spec_file: Path, workers: int, scratch: Path) -> None:
    faulthandler.enable()
    reporting.phase("starting")
    signal.signal(system.STOP_REQUEST, _raise_terminated)
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=_restore_default)
    try:
        spec_from(json.loads(spec_file.read_bytes())).execute(workers=workers, scratch=scratch)
    except _Terminated:
        signal.raise_signal(system.STOP_REQUEST)
    except FullboreError as error:
        reporting.failure(error.marked, bad_input=True, field=error.field)
        _exit_now(2)
    except Exception as error:  # noqa: BLE001 - any fault of the job's becomes the run's named cause
        traceback.print_exc()
        summary = " ".join(" ".join([str(error), *getattr(error, "__notes__", [])]).split())[:500]
        reporting.failure(f"The job raised {type(error).__name__}{': ' if summary else '.'}{summary}")
        _exit_now(1)
    _restore_default()


def _exit_now(status: int) -> NoReturn:
    """Leave without waiting for threads, which a failed job may have left blocked for ever."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


if __name__ == "__main__":
    execute(Path(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3]))
