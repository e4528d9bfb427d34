"""A thread in one of a job's Python processes that tells the supervisor the stacks of the others.

It is for systems that let nobody read them from outside: see monitor/stacks/in_process.py, the other end.
Like `sitecustomize`, it runs in any Python from 3.8 and imports little. It sleeps until it is asked, and is
started without `threading`, so that the program neither lists it nor waits for it.

A request is a line with the time of asking. The answer is a line of threads, after the time for which this
thread waited for the GIL, in switch intervals.
"""

from __future__ import annotations

import _thread
import fcntl
import gc
import os
import sys
import time

THREAD, FRAME, FIELD = "\x1d", "\x1e", "\x1f"
_SEPARATORS = dict.fromkeys(map(ord, (THREAD, FRAME, FIELD, "\n")), "?")
_LOWEST_DESCRIPTOR = 200  # out of the way of those that a program picks for itself
_MOST_FRAMES = 1000


def serve_from(folder: str) -> None:
    """In this process, and in each that is forked from it."""
    pipes = []

    def start() -> None:
        try:
            for descriptor, status in pipes:
                if _is_same(descriptor, status):
                    os.close(descriptor)
            pipes[:] = []
            for suffix in ("answers", "requests"):
                pipes.append(_new_pipe(os.path.join(folder, str(os.getpid()) + "." + suffix)))
            answers, requests = pipes
            _thread.start_new_thread(
                _serve, (answers, requests, {_thread.get_ident(): _thread.get_native_id()})
            )
        except (OSError, RuntimeError):  # which costs the run these stacks, and the job nothing
            pass

    start()
    os.register_at_fork(after_in_child=start)


def _new_pipe(path: str) -> tuple[int, os.stat_result]:
    if os.path.lexists(path):  # from before an `exec`
        os.unlink(path)
    os.mkfifo(path, 0o600)
    opened = os.open(path, os.O_RDWR)
    try:
        return fcntl.fcntl(opened, fcntl.F_DUPFD_CLOEXEC, _LOWEST_DESCRIPTOR), os.fstat(opened)
    finally:
        os.close(opened)


def _is_same(descriptor: int, status: os.stat_result) -> bool:
    """A program may close every descriptor, and later open a file of its own under this number."""
    try:
        return os.path.samestat(os.fstat(descriptor), status)
    except OSError:
        return False


def _serve(answers: tuple, requests: tuple, main_ids: dict[int, int]) -> None:
    try:
        while _is_same(*requests):
            asked = os.read(requests[0], 1 << 12)
            waited_s = time.time() - float(asked.split()[0])
            words = [str(waited_s / sys.getswitchinterval()), *_threads(main_ids)]
            answer = (THREAD.join(words) + "\n").encode("utf-8", "replace")
            while answer and _is_same(*answers):
                answer = answer[os.write(answers[0], answer) :]
    except Exception:  # noqa: BLE001 - a traceback from here would land in the program's own output
        pass


def _threads(main_ids: dict[int, int]) -> list[str]:
    was_collecting = gc.isenabled()
    gc.disable()  # on Python 3.11, a collection inside the next call can deadlock
    try:
        frames = sys._current_frames()
    finally:
        if was_collecting:
            gc.enable()
    del frames[_thread.get_ident()]
    records, known = [], getattr(sys.modules.get("threading"), "_active", {})
    for ident in list(frames):
        thread, frame = known.get(ident), frames.pop(ident)
        native_id = main_ids.get(ident) or getattr(thread, "native_id", None)
        calls = [_record(ident, native_id or 0, getattr(thread, "name", ""))]
        while frame and len(calls) < _MOST_FRAMES:
            calls.append(_record(frame.f_code.co_filename, frame.f_lineno or 0, frame.f_code.co_name))
            frame = frame.f_back
        records.append(FRAME.join(calls))
    return records


def _record(*fields: object) -> str:
    return FIELD.join(str(field).translate(_SEPARATORS) for field in fields)
