"""Writing so that nothing is overwritten until its replacement is complete."""

import contextlib
import glob
import os
import shutil
import signal
import tempfile
import threading
from collections.abc import Iterator
from pathlib import Path

from ..errors import FullboreError
from . import locks

_LOCK = ".fullbore-writing"


def check_writable(path: Path, *, field: str | None = None) -> None:
    """Refuse an output file that could not be written, before any work goes into its content."""
    path = Path(os.path.realpath(path))
    try:
        if path.is_dir():
            raise FullboreError(f"The output {path} is a folder: name a file.", field=field)
        if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
            raise FullboreError(f"The output {path} exists and cannot be replaced.", field=field)
        if not path.parent.is_dir():
            raise FullboreError(f"The output's folder {path.parent} does not exist.", field=field)
        tempfile.TemporaryFile(dir=path.parent).close()
    except OSError as error:
        raise FullboreError(f"Cannot write {path}: {error.strerror}.", field=field) from error


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft path with the same name. When the block succeeds, the draft takes the place of `path`.

    Files written beside the draft, such as a gensim model's arrays, move with it. A failed block leaves
    `path` as it was. A draft left by a killed process is removed by the next write to the same path.
    """
    path = Path(os.path.realpath(path))
    prefix = f".{path.name[:100]}.draft-"
    for abandoned in path.parent.glob(f"{glob.escape(prefix)}*/{_LOCK}"):
        if not locks.is_held(abandoned):
            shutil.rmtree(abandoned.parent, ignore_errors=True)
    work = Path(tempfile.mkdtemp(prefix=prefix, dir=path.parent))
    try:
        with locks.acquire(work / _LOCK):
            drafts = work / "new"
            drafts.mkdir(exist_ok=True)
            yield drafts / path.name
            _publish(drafts / path.name, path, aside=work / "old")
    finally:
        shutil.rmtree(work, ignore_errors=True)


def flush_to_disk(folder: Path) -> None:
    """Make the files below `folder` survive a power cut, before a rename declares them whole."""
    for path in folder.rglob("*"):
        if path.is_file():
            with path.open("r+b") as file:
                os.fsync(file.fileno())


def _publish(draft: Path, path: Path, *, aside: Path) -> None:
    draft.stat()  # nothing moves unless the main file was written
    flush_to_disk(draft.parent)
    companions = [file for file in draft.parent.iterdir() if file != draft]
    with _uninterrupted():
        if companions and path.exists():
            # Several files cannot change at once. For an instant there is no main file, which is safer
            # than an old one that opens with new companions.
            path.replace(aside)
        for file in (*companions, draft):
            file.replace(path.with_name(file.name))


@contextlib.contextmanager
def _uninterrupted() -> Iterator[None]:
    """Hold back Ctrl+C and Stop until the block is over."""
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    caught: list[int] = []
    numbers = [number for number in (signal.SIGINT, signal.SIGTERM) if signal.getsignal(number) is not None]
    before = {number: signal.signal(number, lambda n, _: caught.append(n)) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
        for number in caught:
            signal.raise_signal(number)
