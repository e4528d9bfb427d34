"""One reading of a Python process's stacks, by py-spy."""

import functools
import os
import re
import subprocess
import sys
from importlib import metadata

import msgspec

from . import yama

_TIMEOUT_S = 5.0
# Pausing a process would interrupt its system calls. Without a pause a read may be torn, which py-spy's
# check of types turns into a failure, and not into whatever text has taken a freed name's place.
_OPTIONS = ("dump", "--json", "--full-filenames", "--nonblocking", "--type-check")
_REFUSED = re.compile("permission denied|not permitted|requires root|access is denied", re.IGNORECASE)


class ReadError(Exception):
    """Its message ends the sentence "No stacks were recorded for job.py: "."""

    def __init__(self, message: str, *, is_refusal: bool = False) -> None:
        super().__init__(message)
        self.is_refusal = is_refusal


class Call(msgspec.Struct, frozen=True):
    filename: str
    line: int
    name: str


class PythonThread(msgspec.Struct):
    thread_id: int
    os_thread_id: int | None
    thread_name: str | None
    active: bool
    owns_gil: bool
    frames: list[Call]  # the innermost first


_decode = msgspec.json.Decoder(list[PythonThread]).decode


def read_threads(pid: int) -> list[PythonThread]:
    try:
        done = subprocess.run(
            [_program(), *_OPTIONS, "--pid", str(pid)],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=_TIMEOUT_S,
            env=os.environ | {"RUST_BACKTRACE": "0", "RUST_LIB_BACKTRACE": "0", "RUST_LOG": "off"},
        )
        if done.returncode == 0:
            return _decode(done.stdout)
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        raise ReadError(
            f"py-spy did not work ({getattr(error, 'strerror', None) or type(error).__name__})."
        ) from error
    complaint = done.stderr.decode(errors="replace").strip()
    if _REFUSED.search(complaint):
        raise ReadError(_refusal(), is_refusal=True)
    first_line = complaint.partition("\n")[0].removeprefix("Error: ").rstrip(".")[:200]
    raise ReadError(f"py-spy could not read it ({first_line or f'status {done.returncode}'}).")


def _refusal() -> str:
    if sys.platform == "darwin":
        return "on macOS they can be read only in a job that Fullbore has started."
    return yama.refusal() or "the system does not let Fullbore read its memory."


@functools.cache
def _program() -> str:
    """The one that was installed with Fullbore, whose environment need not be on the PATH."""
    try:
        return next(str(file.locate()) for file in metadata.files("py-spy") or () if file.stem == "py-spy")
    except (metadata.PackageNotFoundError, StopIteration):
        raise ReadError("py-spy is not installed beside Fullbore.", is_refusal=True) from None
