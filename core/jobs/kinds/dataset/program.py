"""Starting up in the user's Python, and saying why if that fails."""

import json
import os
import sys
import traceback

from ....errors import FullboreError
from ....progress import board, reporting


def main(settings: str) -> int:
    # Rows are counted once, here. A Fullbore loader inside the dataset must not count them as well.
    board_path = os.environ.pop(board.BOARD_VARIABLE, None)
    reporting.phase("starting")
    try:
        try:
            import torch  # noqa: F401
        except ImportError as error:
            raise FullboreError(f"{sys.executable} cannot import torch ({error}).", field="python") from error
        from .timing import audit_and_time

        audit_and_time(board_path=board_path, **json.loads(settings))
    except FullboreError as error:
        reporting.failure(error.marked, bad_input=True, field=error.field)
        print(error, file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    except Exception as error:  # noqa: BLE001 - the user's code may raise anything
        traceback.print_exc()
        reporting.failure(_summary(error))
        return 1
    return 0


def _summary(error: Exception) -> str:
    """One line. An error from a worker holds that worker's whole traceback, and ends with the cause."""
    lines = str(error).strip().splitlines() or [""]
    return lines[-1] if "Original Traceback" in str(error) else f"{type(error).__name__}: {lines[0]}"
