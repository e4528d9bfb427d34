"""The shell command that runs a job, or that does a recorded run or sweep again."""

import re
import sys
from typing import Any

from ..errors import FullboreError
from ..jobs.catalogue import spec_from
from ..jobs.command_line import command_line, join_words
from ..jobs.options import options_of
from ..jobs.sweep_options import SweepOptions, sweep_options_from
from ..runs.events import Header, Sweep


def job_command(
    spec: dict[str, Any], sweep: dict[str, Any] | None = None, host: str | None = None, *, elsewhere: bool
) -> str:
    """`sweep` has the values of `SweepOptions`. With `elsewhere`, the job's paths are left as they are."""
    job = spec_from(spec if sweep is None else spec | {"workers": None}, elsewhere=elsewhere)
    words = ["fullbore", "run" if sweep is None else "tune", job.kind, *(["--host", host] if host else [])]
    options = sweep_options_from(sweep or {})
    for option in options_of(SweepOptions):
        if (value := getattr(options, option.name)) != option.default:
            values = value if option.many else [value]
            text = ",".join(f"{each:g}" if isinstance(each, float) else str(each) for each in values)
            words += [option.flag] if option.scalar is bool else [option.flag, text]
    return join_words(words) + command_line(job).removeprefix(f"fullbore run {job.kind}")


def sweep_values(sweep: Sweep) -> dict[str, Any]:
    """The values of `SweepOptions` that ask for a recorded sweep again."""
    return {
        "counts": list(sweep.workers) or None,
        "budget_s": sweep.budget_s,
        "vary": sweep.setting and f"{sweep.setting}={','.join(sweep.values)}",
        "phase": sweep.phase,
        "whole": sweep.whole,
    }


def repeat_command(header: Header) -> str | None:
    """None for a process that was only watched, and for a job that this version does not know."""
    sweep = sweep_values(header.sweep) if header.sweep else None
    try:
        return _variables(header) + job_command(header.spec, sweep, header.host, elsewhere=True)
    except FullboreError:
        return None


def _variables(header: Header) -> str:
    """The thread settings that the job inherited. On another host they came from that host's own shell."""
    if header.host or sys.platform == "win32":
        return ""
    settings = (item for item in header.thread_settings.items() if re.fullmatch(r"[A-Z_]+", item[0]))
    return "".join(f"{name}={join_words([value])} " for name, value in settings)
