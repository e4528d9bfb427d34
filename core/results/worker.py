"""A process that runs functions for its parent, one at a time, and ends when the parent does.

`multiprocessing` would import the parent's main module, with Qt, and leave a resource tracker behind.
"""

import contextlib
import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from subprocess import PIPE
from typing import Any, TypeVar

from ..errors import FullboreError, Spelling, options_spelled

T = TypeVar("T")


class Worker:
    def __init__(self, spelling: Spelling) -> None:
        """`spelling` is how options are to be named in the results' words."""
        self._spelling = spelling
        self._process: subprocess.Popen[bytes] | None = None
        self._is_closed = False
        self._lock = threading.Lock()  # one thread calls, and another may close

    def call(self, function: Callable[..., T], *arguments: Any, is_last: bool = False) -> T:
        """Wait for the result of a function that can be imported. With `is_last`, then `rest`."""
        try:
            process = self._started()
            assert process.stdin and process.stdout
            pickle.dump((self._spelling, function, arguments), process.stdin)
            process.stdin.flush()
            result, problem = pickle.load(process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError) as error:
            self.rest()
            raise FullboreError("The process that does it has ended.") from error
        if is_last:
            self.rest()
        if problem is not None:
            raise FullboreError(problem)
        return result

    def rest(self) -> None:
        """End the process. A call that is waiting fails, and the next one starts it again."""
        with self._lock:
            process, self._process = self._process, None
        if process:
            with contextlib.suppress(OSError), process:
                process.kill()
                if process.stdin:  # on Windows that may have ended only a launcher
                    process.stdin.close()

    def close(self) -> None:
        self._is_closed = True
        self.rest()

    def _started(self) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._is_closed:
                raise EOFError
            command = [sys.executable, "-P", "-m", __name__]  # with -P, no script here hides a module
            self._process = self._process or subprocess.Popen(command, stdin=PIPE, stdout=PIPE)
            return self._process


def _serve() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C in the terminal is the parent's to act on
    replies, sys.stdout = sys.stdout.buffer, sys.stderr
    with contextlib.suppress(EOFError, BrokenPipeError):
        while True:
            spelling, function, arguments = pickle.load(sys.stdin.buffer)
            try:
                with options_spelled(spelling):
                    reply = function(*arguments), None
            except FullboreError as error:
                reply = None, error.marked
            pickle.dump(reply, replies)
            replies.flush()


if __name__ == "__main__":
    _serve()
