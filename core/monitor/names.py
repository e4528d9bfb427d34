"""Readable names for a job's processes and threads."""

import os
import re

import psutil

from ..runs.events import Named, Process
from .portable import executable
from .readings import TreeReading

WORKER = "worker"  # of a pool, until its parent is known
HELPER = "resource tracker"  # multiprocessing's and loky's, which does no work
_PYTHON = re.compile(r"python[\d.]*[dtw]*(\.exe)?( \(deleted\))?", re.IGNORECASE)
_STARTS_WORKER = re.compile(r"multiprocessing\.(spawn|forkserver)|loky\.backend\.popen|loky\.backend\.spawn")
_TAKES_A_VALUE = ("-W", "-X", "--check-hash-based-pycs")
_MAX_CHARS = 60


class Names:
    def __init__(self) -> None:
        self.processes: dict[int, Process] = {}  # those that are alive
        self._programs: dict[int, str] = {}  # as the system names them, which changes with `exec`
        self._commands: dict[int, list[str]] = {}
        self._threads: dict[int, str] = {}

    def update(self, reading: TreeReading) -> Named | None:
        """What has changed since the last reading."""
        ended = [pid for pid in self.processes if pid not in reading.programs]
        for pid in ended:
            del self.processes[pid], self._programs[pid], self._commands[pid]
        new = {}
        for pid, (program, parent) in reading.programs.items():  # parents come first
            if self._programs.get(pid) != program:
                self._programs[pid] = program
                self.processes[pid] = new[pid] = self._identify(pid, program, parent)
        threads = {
            tid: thread.name
            for tid, thread in (reading.threads or {}).items()
            if thread.name != self._programs.get(thread.pid, thread.name)
        }
        renamed, self._threads = dict(threads.items() - self._threads.items()), threads
        return Named(processes=new, threads=renamed, ended=ended) if new or renamed or ended else None

    def _identify(self, pid: int, program: str, parent_pid: int) -> Process:
        parent = self.processes.get(parent_pid)
        try:
            process = psutil.Process(pid)
            command, is_python, name = process.cmdline(), _is_python(process), program_name(process)
        except (psutil.Error, OSError):
            command, is_python, name = [], bool(_PYTHON.fullmatch(program)), program
        self._commands[pid] = command
        if is_python and parent and (name == WORKER or command == self._commands[parent_pid]):
            name = parent.name.removesuffix(" worker") + " worker"
        return Process(name.encode(errors="replace").decode()[:_MAX_CHARS], parent and parent_pid, is_python)


def program_name(process: psutil.Process) -> str:
    """For a Python, the name of what it runs."""
    return python_program(process.cmdline()) if _is_python(process) else process_name(process)


def process_name(process: psutil.Process) -> str:
    try:
        return process.name()
    except OSError:  # under Wine
        return os.path.basename(executable(process))


def _is_python(process: psutil.Process) -> bool:
    return bool(_PYTHON.fullmatch(os.path.basename(executable(process))))


def python_program(command: list[str]) -> str:
    """The script or module that a Python command runs."""
    words = iter(command[1:])
    for word in words:
        if mode := re.fullmatch(r"-[bBdEiIOPqsSuv]*([cm])(.*)", word, re.DOTALL):
            target = mode[2] or next(words, "")
            if "resource_tracker import" in target:
                return HELPER
            if _STARTS_WORKER.search(target):
                return WORKER
            return "python" if mode[1] == "c" else "fullbore" if target.startswith("fullbore.") else target
        if word in _TAKES_A_VALUE:
            next(words, "")
        elif not word.startswith("-"):
            return os.path.basename(word.rstrip("/"))
    return "python"
