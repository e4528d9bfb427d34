"""The shell command that does a recorded run or sweep again."""

import re
import sys

from ..errors import FullboreError
from ..jobs.catalogue import spec_from
from ..jobs.command_line import command_line, join_words
from ..runs.events import Header, Sweep


def repeat_command(header: Header) -> str | None:
    """None for a process that was only watched, and for a job that this version does not know."""
    try:
        spec = spec_from(header.spec | ({"workers": None} if header.sweep else {}), elsewhere=True)
    except FullboreError:
        return None
    opening = ["fullbore", "tune" if header.sweep else "run", spec.kind]
    flags = [*(["--host", header.host] if header.host else []), *_sweep_flags(header.sweep or Sweep())]
    job = command_line(spec).removeprefix(f"fullbore run {spec.kind}")
    return _variables(header) + join_words([*opening, *flags]) + job


def _sweep_flags(sweep: Sweep) -> list[str]:
    values = {
        "--workers": ",".join(map(str, sweep.workers)),
        "--budget": sweep.budget_s and f"{sweep.budget_s:g}",
        "--vary": sweep.setting and f"{sweep.setting}={','.join(sweep.values)}",
        "--phase": sweep.phase,
    }
    flags = [word for flag, value in values.items() if value for word in (flag, value)]
    return [*flags, "--whole"] if sweep.whole else flags


def _variables(header: Header) -> str:
    """The thread settings that the job inherited. On another host they came from that host's own shell."""
    if header.host or sys.platform == "win32":
        return ""
    settings = (item for item in header.thread_settings.items() if re.fullmatch(r"[A-Z_]+", item[0]))
    return "".join(f"{name}={join_words([value])} " for name, value in settings)
