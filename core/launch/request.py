"""Handing a run to a new supervisor."""

import contextlib
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import msgspec

from ..errors import FullboreError
from ..runs.events import Sweep
from .processes import python_module
from .system import system


class JobRequest(msgspec.Struct, frozen=True, tag=True):
    spec: dict[str, Any]
    sweep: Sweep | None = None


class WatchRequest(msgspec.Struct, frozen=True, tag=True):
    pid: int
    duration_s: float | None = None
    stacks: bool = True


class ResumeRequest(msgspec.Struct, frozen=True, tag=True):
    run_file: str
    budget_s: float | None = None


Request = JobRequest | WatchRequest | ResumeRequest


class Reply(msgspec.Struct, frozen=True):
    run_file: str | None = None
    error: str | None = None
    field: str | None = None


def submit(request: msgspec.Struct, *, folder: str | None = None, to: str = "supervisor") -> Path:
    """Start a supervisor, which outlives this process, and return its run file once that has a header."""
    supervisor = subprocess.Popen(
        python_module(to),
        cwd=folder,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        **system.DETACHED,
    )
    assert supervisor.stdin and supervisor.stdout and supervisor.stderr
    try:
        with supervisor.stdout, supervisor.stderr:
            with supervisor.stdin:
                supervisor.stdin.write(msgspec.json.encode(request))
            line = supervisor.stdout.readline()
            if not line:
                complaint = supervisor.stderr.read().decode(errors="replace").strip()
                raise RuntimeError(f"The supervisor did not start under {sys.executable}: {complaint}")
    except BaseException:
        supervisor.terminate()  # Ctrl+C at this moment must not leave a run that nobody knows of
        raise
    finally:
        threading.Thread(target=supervisor.wait, name="fullbore-reaper", daemon=True).start()
    reply = msgspec.json.decode(line, type=Reply)
    if reply.run_file is None:
        raise FullboreError(str(reply.error), field=reply.field)
    return Path(reply.run_file)


def serve(request_type: Any, handle: Callable[[Any], None]) -> None:
    """The other side of `submit`. `handle` sends its own reply, unless it raises `FullboreError`."""
    try:
        handle(msgspec.json.decode(sys.stdin.buffer.read(), type=request_type))
    except FullboreError as error:
        send_reply(Reply(error=error.marked, field=error.field))


def send_reply(reply: Reply) -> None:
    """Answer, and let go of the caller's pipes. The caller may be gone."""
    with contextlib.suppress(OSError):
        os.write(1, msgspec.json.encode(reply) + b"\n")
    with open(os.devnull, "r+b") as nothing:
        for descriptor in (0, 1, 2):
            os.dup2(nothing.fileno(), descriptor)
