"""Warnings for a user who redirects Fullbore's own input or output, and means the program's."""

import os
import select
import stat

from ..results.result import RunResult, SweepResult, read_recording


def unread_input_warning() -> str | None:
    try:
        status = os.fstat(0)
        if stat.S_ISFIFO(status.st_mode) and hasattr(select, "poll"):
            poll = select.poll()
            poll.register(0, select.POLLIN)
            has_input = poll.poll(0) != [(0, select.POLLHUP)]  # which is a pipe that is empty and closed
        else:
            has_input = stat.S_ISREG(status.st_mode) and status.st_size > 0
    except OSError:
        return None
    message = "Warning: the program does not get this command's standard input. Give it a file with --stdin."
    return message if has_input else None


def lost_output_warning(result: RunResult) -> str | None:
    """Only if the program printed something. A sweep's summary is often piped, so there only for a file."""
    mode = os.fstat(1).st_mode
    is_redirected = stat.S_ISREG(mode) or (stat.S_ISFIFO(mode) and not isinstance(result, SweepResult))
    if not (is_redirected and any(trial.log for trial in read_recording(str(result.run_file)).trials)):
        return None
    return (
        "Warning: standard output gets Fullbore's summary, and not what the program printed. "
        "To keep that, name a file with --stdout."
    )
