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


class _Terminated(KeyboardInterrupt):
    """SIGTERM, raised like Ctrl+C so that drafts and half-built cache entries are removed on the way out."""


def _raise_terminated(*_: object) -> NoReturn:
    _restore_sigterm()
    raise _Terminated


def _restore_sigterm() -> None:
    signal.signal(signal.SIGTERM, signal.SIG_DFL)


def execute(spec_file: Path, workers: int, scratch: Path) -> None:
    faulthandler.enable()
    reporting.phase("starting")
    signal.signal(signal.SIGTERM, _raise_terminated)
    if sys.platform != "win32":
        os.register_at_fork(after_in_child=_restore_sigterm)
    try:
        spec_from(json.loads(spec_file.read_bytes())).execute(workers=workers, scratch=scratch)
    except _Terminated:
        signal.raise_signal(signal.SIGTERM)
    except FullboreError as error:
        reporting.failure(error.marked, bad_input=True, field=error.field)
        _exit_now(2)
    except Exception as error:  # noqa: BLE001 - any fault of the job's becomes the run's named cause
        traceback.print_exc()
        summary = " ".join(" ".join([str(error), *getattr(error, "__notes__", [])]).split())[:500]
        reporting.failure(f"The job raised {type(error).__name__}{': ' if summary else '.'}{summary}")
        _exit_now(1)
    _restore_sigterm()


def _exit_now(status: int) -> NoReturn:
    """Leave without waiting for threads, which a failed job may have left blocked for ever."""
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


if __name__ == "__main__":
    execute(Path(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3]))
