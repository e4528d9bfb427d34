"""Reading a job under Yama, the Linux module that limits which processes may read another's memory.

At `ptrace_scope` 1, Ubuntu's default, a process may be read by its ancestors, and by the one process that it
names with PR_SET_PTRACER, with that one's descendants. py-spy is the supervisor's child and no ancestor of
the job, so each of the job's Python processes names the supervisor. The naming outlasts `exec` but not
`fork`, which is why a sitecustomize repeats it in every process. At any other scope the job is left alone.
"""

import os

from .. import procfs

READER_VARIABLE = "FULLBORE_STACK_READER"
_SCOPE_FILE = "/proc/sys/kernel/yama/ptrace_scope"


def environment() -> dict[str, str]:
    """What to add to a job's variables so that this process, and its children, may read it."""
    return {READER_VARIABLE: str(os.getpid())} if _scope() == 1 else {}


def bars_readers() -> bool:
    """Whether naming a reader would not help: scope 2 admits only root, and scope 3 nobody."""
    return _scope() > 2 or (_scope() == 2 and os.geteuid() != 0)


def refusal() -> str | None:
    if _scope() == 1:
        return "this system lets Fullbore read only a Python that it started, and that heeds PYTHONPATH."
    return "this system lets no ordinary program read another's memory." if _scope() else None


def _scope() -> int:
    return int(procfs.read(_SCOPE_FILE) or 0)
