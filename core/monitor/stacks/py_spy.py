"""One reading of a Python process's stacks, by py-spy."""

import functools
import os
import re
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import msgspec

from ...runs.events import Frame
from ...runs.stacks import Stack
from . import yama

_TIMEOUT_S = 5.0
# Pausing a process would interrupt its system calls. Without a pause a read may be torn, which py-spy's
# check of types turns into a failure, and not into whatever text has taken a freed name's place.
_OPTIONS = ("dump", "--json", "--full-filenames", "--nonblocking", "--type-check")
_REFUSED = re.compile("permission denied|not permitted|requires root|access is denied", re.IGNORECASE)
_LIBRARY = re.compile(r".*/(?:(?:site|dist)-packages|lib(?:64)?/python\d[\d.]*t?|Lib)/(.+)")
_OUR_FOLDER = Path(__file__).parents[2].as_posix() + "/"
_MAX_DEPTH, _OUTERMOST_KEPT = 128, 32
_MAX_CHARS = 500
_NOT_FUNCTIONS = {"<locals>", "<genexpr>", "<listcomp>", "<setcomp>", "<dictcomp>"}
# A forked worker inherits its parent's stack, which says where the pool was made and nothing of the work.
_WORKER_ENTRIES = {("multiprocessing/process.py", "_bootstrap"), ("multiprocessing/spawn.py", "spawn_main")}


class ReadError(Exception):
    """Its message ends the sentence "No stacks were recorded for job.py: "."""

    def __init__(self, message: str, *, is_refusal: bool = False) -> None:
        super().__init__(message)
        self.is_refusal = is_refusal


class _Call(msgspec.Struct, frozen=True):
    filename: str
    line: int
    name: str


class PythonThread(msgspec.Struct, frozen=True):
    os_thread_id: int | None
    thread_name: str | None
    active: bool
    owns_gil: bool
    frames: list[_Call]  # the innermost first

    def stack(self) -> Stack:
        frames = [_frame(call.filename, call.line, call.name) for call in reversed(self.frames)]
        entries = [index for index, f in enumerate(frames) if (f.file, f.function) in _WORKER_ENTRIES]
        frames = frames[entries[-1] if entries else 0 :]
        # Code in a string is the user's under `python -c`. Elsewhere a library made it, as dataclasses does.
        if frames and frames[0].file in ("<string>", "<stdin>"):
            frames = [
                Frame(f.file, f.line, f.function, None) if f.file == frames[0].file else f for f in frames
            ]
        del frames[_OUTERMOST_KEPT : _OUTERMOST_KEPT + max(0, len(frames) - _MAX_DEPTH)]
        return tuple(frames)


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
        return "macOS lets only root read another process."
    return yama.refusal() or "the system does not let Fullbore read its memory."


@functools.cache
def _program() -> str:
    """The one that was installed with Fullbore, whose environment need not be on the PATH."""
    try:
        return next(str(file.locate()) for file in metadata.files("py-spy") or () if file.stem == "py-spy")
    except (metadata.PackageNotFoundError, StopIteration):
        raise ReadError("py-spy is not installed beside Fullbore.", is_refusal=True) from None


@functools.lru_cache(1 << 14)
def _frame(file: str, line: int, function: str) -> Frame:
    path, library = file.replace("\\", "/"), None
    if path.startswith(_OUR_FOLDER):
        file, library = "fullbore/core/" + path.removeprefix(_OUR_FOLDER), "fullbore"
    elif match := _LIBRARY.fullmatch(path):
        file, library = match[1], match[1].partition("/")[0].removesuffix(".py")
    elif match := re.fullmatch(r"<frozen (\w+).*>", path):
        library = match[1]
    elif path.startswith("<") and not path.startswith("<ipython-input"):
        library = "python"
    # Only newer Pythons qualify a name. A comprehension is part of the function that it stands in.
    names = [name for name in function.split(".") if name not in _NOT_FUNCTIONS] or [function]
    return Frame(file[:_MAX_CHARS], line, names[-1][:_MAX_CHARS], library)
