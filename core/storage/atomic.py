"""Writing so that nothing is overwritten until its replacement is complete."""

import contextlib
import errno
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
_NEARLY_NOTHING_BYTES = 1 << 20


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
        remove_abandoned_drafts(path)
        with tempfile.TemporaryFile(dir=path.parent, buffering=0) as probe:
            probe.write(b"0")
    except OSError as error:
        raise FullboreError(f"Cannot write {path}: {error.strerror}.", field=field) from error


@contextlib.contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft path with the same name. When the block succeeds, the draft takes the place of `path`.

    Files written beside the draft, such as a gensim model's arrays, move with it. A failed block leaves
    `path` as it was. A draft left by a killed process is dealt with by the next write to the same path.
    """
    path = Path(os.path.realpath(path))
    remove_abandoned_drafts(path)
    no_room = f"There is no room for {path}: free some, or write it elsewhere."
    with refusing_full_disk(path.parent, no_room):
        work = Path(tempfile.mkdtemp(prefix=_draft_prefix(path), dir=path.parent))
    try:
        with refusing_full_disk(work, no_room), locks.acquire(work / _LOCK):
            drafts = work / "new"
            drafts.mkdir(exist_ok=True)
            yield drafts / path.name
            _publish(drafts / path.name, path, aside=work / "old")
    finally:
        shutil.rmtree(work, ignore_errors=True)


def remove_abandoned_drafts(path: Path) -> None:
    """Clear up after killed writers of `path`. One that died while it moved its files is first finished."""
    path = Path(os.path.realpath(path))
    for lock in path.parent.glob(f"{glob.escape(_draft_prefix(path))}*/{_LOCK}"):
        work = lock.parent
        if locks.is_held(lock):
            continue
        with contextlib.suppress(OSError):
            if (work / "old" / path.name).exists() and not path.exists():
                for file in sorted((work / "new").iterdir(), key=lambda file: file.name == path.name):
                    file.replace(path.with_name(file.name))
            shutil.rmtree(work)


@contextlib.contextmanager
def refusing_full_disk(folder: Path, message: str) -> Iterator[None]:
    """Turn a write that fails for want of room in `folder` into a `FullboreError`."""
    try:
        yield
    except OSError as error:
        # numpy and pyarrow report a short write with no error number.
        is_full = error.errno is None and shutil.disk_usage(folder).free < _NEARLY_NOTHING_BYTES
        if is_full or error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise FullboreError(message) from error
        raise


@contextlib.contextmanager
def writing(path: Path) -> Iterator[None]:
    """Turn any failure to write the output `path` into a `FullboreError`."""
    try:
        yield
    except OSError as error:
        raise FullboreError(f"Cannot write {path}: {error.strerror or error}.", field="output") from error


def flush_to_disk(folder: Path) -> None:
    """Make the files below `folder` survive a power cut, before a rename declares them whole."""
    for path in folder.rglob("*"):
        if path.is_file():
            with path.open("r+b") as file:
                os.fsync(file.fileno())


def _draft_prefix(path: Path) -> str:
    return f".{path.name[:100]}.draft-"


def _publish(draft: Path, path: Path, *, aside: Path) -> None:
    draft.stat()  # nothing moves unless the main file was written
    flush_to_disk(draft.parent)
    companions = [file for file in draft.parent.iterdir() if file != draft]
    moves = [(file, path.with_name(file.name)) for file in (*companions, draft)]
    if companions:
        # Several files cannot change at once. For an instant there is no main file, which is safer
        # than an old one that opens with new companions.
        aside.mkdir()
        moves = [(old, aside / old.name) for _, old in reversed(moves) if old.is_file()] + moves
    with _uninterrupted(), contextlib.ExitStack() as undo:
        for source, target in moves:
            source.replace(target)
            undo.callback(target.replace, source)
        undo.pop_all()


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
