"""Making stacks of what py-spy read: the user's code told from libraries, and what misleads left out."""

import ast
import functools
import re
import warnings
from pathlib import Path

from ...runs.events import Frame
from ...runs.stacks import Stack
from .py_spy import PythonThread
from .source import source_lines

_LIBRARY = re.compile(r".*/(?:(?:site|dist)-packages|lib(?:64)?/python\d[\d.]*t?|Lib)/(.+)")
_OUR_FOLDER = Path(__file__).parents[2].as_posix() + "/"
_MAX_DEPTH, _OUTERMOST_KEPT = 128, 32
_MAX_CHARS = 500
_COMPREHENSIONS = {"<genexpr>", "<listcomp>", "<setcomp>", "<dictcomp>"}
_ANONYMOUS = {"<locals>", "<lambda>", *_COMPREHENSIONS}
_ROOTS = {"<module>", "_bootstrap", "_run_module_as_main"}
_SENT_BY_VALUE = "<dynamic-code>"  # the file of any function that cloudpickle has sent to a worker
# A forked worker inherits its parent's stack, which says where the pool was made and nothing of the work.
_WORKER_ENTRIES = {("multiprocessing/process.py", "_bootstrap"), ("multiprocessing/spawn.py", "spawn_main")}


class StackBuilder:
    def __init__(self) -> None:
        self._scripts: set[str] = set()
        self._previous: dict[int, dict[int, tuple[Frame, Stack]]] = {}  # each thread's root and whole stack

    def stacks(self, pid: int, threads: list[PythonThread]) -> list[tuple[PythonThread, Stack]]:
        before, now = self._previous.pop(pid, {}), {}
        for thread in threads:
            if not (stack := self._stack(thread)):
                continue
            root = stack[0]
            earlier_root, earlier = before.get(thread.thread_id, (None, ()))
            # A generator that yields while it is being read loses its callers. Its thread was last seen here:
            if (thread.active or thread.owns_gil) and root.function not in _ROOTS and root != earlier_root:
                stack = earlier
            now[thread.thread_id] = root, stack
        self._previous[pid] = now
        return [(t, now[t.thread_id][1]) for t in threads if t.thread_id in now and now[t.thread_id][1]]

    def forget(self, pid: int) -> None:
        self._previous.pop(pid, None)

    def _stack(self, thread: PythonThread) -> Stack:
        frames = [_frame(call.filename, call.line, call.name) for call in reversed(thread.frames)]
        entries = [index for index, f in enumerate(frames) if (f.file, f.function) in _WORKER_ENTRIES]
        frames = frames[entries[-1] if entries else 0 :]
        self._scripts |= {f.file for f in frames if f.library is None and f.function == "<module>"}
        for index, frame in enumerate(frames):
            # Code in a string is the user's under `python -c`. Elsewhere a library generated it.
            if frame.file in ("<string>", "<stdin>") and frame.file == frames[0].file:
                frames[index] = Frame(frame.file, frame.line, frame.function, None)
            elif frame.file == _SENT_BY_VALUE:
                homes = [script for script in self._scripts if _defines(script, frame.function, frame.line)]
                frames[index] = (
                    Frame(homes[0], frame.line, frame.function, None) if len(homes) == 1 else frame
                )
        del frames[_OUTERMOST_KEPT : _OUTERMOST_KEPT + max(0, len(frames) - _MAX_DEPTH)]
        return tuple(frames)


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
    # Only newer Pythons qualify a name. A comprehension or a lambda is part of the function that holds it.
    names = [name for name in function.split(".") if name not in _ANONYMOUS] or [function.rpartition(".")[2]]
    return Frame(file[:_MAX_CHARS], line, names[-1][:_MAX_CHARS], library)


def _defines(file: str, function: str, line: int) -> bool:
    return any(name == function and first <= line <= last for name, first, last in _functions(file))


@functools.lru_cache(32)
def _functions(file: str) -> list[tuple[str, int, int]]:
    """The name, first line and last line of each."""
    try:
        with warnings.catch_warnings(action="ignore"):
            nodes = ast.walk(ast.parse("".join(source_lines(file))))
    except (SyntaxError, ValueError, RecursionError):  # as for a newer Python's
        return []
    return [
        (getattr(node, "name", "<lambda>"), node.lineno, node.end_lineno or node.lineno)
        for node in nodes
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda)
    ]
