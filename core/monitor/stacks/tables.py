"""Writing each frame, stack and thread name once in a trial, and a number for it afterwards."""

from typing import TypeVar

from ...runs.events import Event, Frame, Named, StacksSeen
from ...runs.stacks import Stack
from .py_spy import PythonThread

_MOST_THREADS = 256  # of one process
_MAX_NAME_CHARS = 60
T = TypeVar("T")


class StackTables:
    def __init__(self) -> None:
        self._frames: dict[Frame, int] = {}
        self._stacks: dict[tuple[int, ...], int] = {}
        self._names: dict[int, str] = {}

    def events(
        self,
        pid: int,
        threads: list[tuple[PythonThread, Stack]],
        runnable: int | None,
        waited_s: float | None = None,
    ) -> list[Event]:
        seen, names = StacksSeen(pid=pid, threads=[], runnable=runnable, frames={}, stacks={}), {}
        seen.waited_s = waited_s and round(waited_s, 3)
        threads = sorted(threads, key=lambda each: (not each[0].active, each[0].os_thread_id != pid))
        for thread, stack in threads[:_MOST_THREADS]:
            frames = tuple(_number(frame, self._frames, seen.frames) for frame in stack)
            tid, name = thread.os_thread_id, (thread.thread_name or "")[:_MAX_NAME_CHARS]
            seen.threads.append(
                (tid, _number(frames, self._stacks, seen.stacks), thread.active, thread.owns_gil)
            )
            if tid and tid != pid and name and self._names.get(tid) != name:
                self._names[tid] = names[tid] = name
        return [Named(threads=names), seen] if names else [seen]


def _number(value: T, known: dict[T, int], new: dict[int, T]) -> int:
    if value not in known:
        new[len(known)] = value
        known[value] = len(known)
    return known[value]
