"""The parsers of Linux's /proc."""

from pathlib import Path

from fullbore.core.monitor import procfs


def seeds(folder):
    names = [
        "stat",
        *(f"self/{name}" for name in ("stat", "statm", "schedstat", "io", "smaps_rollup", "syscall")),
    ]
    return [procfs.read(str(Path("/proc", name))) for name in names]


def read(path):
    content = path.read_bytes()
    for name, parse in vars(procfs).items():
        if name.startswith("parse_"):
            parse(content)
