"""Writing so that nothing is overwritten until its replacement is complete."""

import contextlib
import errno
import os
import shutil
import signal
import sys
import tempfile
import threading
import zlib
from collections.abc import Iterator
from pathlib import Path

from ..errors import FullboreError
from . import locks

if sys.platform == "win32":
    from ..windows_files import is_in_use, replace
else:

    def is_in_use(path: Path) -> bool:
        return False

    def replace(source: Path, target: Path) -> None:
        source.replace(target)


_LOCK = ".fullbore-writing"
_NEARLY_NOTHING_BYTES = 1 << 20
_MOST_NAME_BYTES = 255
_MOST_PREFIX_BYTES = 100
_RANDOM_CHARACTERS = 8  # that mkdtemp adds


def check_writable(path: Path, *, field: str | None = None) -> None:
    """Refuse an output file that could not be written, before any work goes into its content."""
    path = Path(os.path.realpath(path))
    try:
        if path.is_dir():
            raise FullboreError(f"The output {path} is a folder: name a file.", field=field)
        if path.exists() and not (path.is_file() and os.access(path, os.W_OK)):
            raise FullboreError(f"The output {path} exists and cannot be replaced.", field=field)
        if is_in_use(path):
            raise FullboreError(f"The output {path} is open in a program: close it there first.", field=field)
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

    Files written beside the draft, such as a gensim model's arrays, move with it. Permissions are kept, and a
    symbolic link is written through. A failed block leaves `path` as it was. A draft left by a killed process
    is dealt with by the next write to the same path.
    """
    named, path = path, Path(os.path.realpath(path))
    remove_abandoned_drafts(path)
    no_room = f"There is no room for {path}: free some, or write it elsewhere."
    with refusing_full_disk(path.parent, no_room):
        work, lock = _new_work_folder(path)
    try:
        with refusing_full_disk(work, no_room):
            draft = work / "new" / path.name
            draft.parent.mkdir()
            yield draft
            draft.stat()  # nothing moves unless the main file was written
            companions = [file for file in draft.parent.iterdir() if file != draft]
            flush_to_disk(draft.parent)
            for file in (*companions, draft):
                _copy_permissions(file, like=[path.with_name(file.name), path])
            if busy := next(filter(is_in_use, (path.with_name(f.name) for f in (*companions, draft))), None):
                kept = draft.parent.rename(path.with_name(work.name[1:].replace(".draft-", ".new-")))
                raise FullboreError(f"{busy} is open in a program, so its replacement was left in {kept}.")
            if os.path.islink(named):
                _link_companions(Path(named), path, [file.name for file in companions])
            _publish([*companions, draft], path.parent, aside=work / "old")
    finally:
        _discard(work, lock)


@contextlib.contextmanager
def scratch_beside(path: Path) -> Iterator[Path]:
    """A passing folder on the same disk as `path`. After a kill, the next write to `path` removes it."""
    work, lock = _new_work_folder(Path(os.path.realpath(path)))
    try:
        (work / "new").mkdir()
        yield work / "new"
    finally:
        _discard(work, lock)


def remove_abandoned_drafts(path: Path) -> None:
    """Clear up after killed writers of `path`. One that died while it moved its files is first finished."""
    path = Path(os.path.realpath(path))
    prefix, names = _draft_prefix(path), []
    with contextlib.suppress(OSError):
        names = [name for name in os.listdir(path.parent) if name[:-_RANDOM_CHARACTERS] == prefix]
    for work in map(path.with_name, names):
        with contextlib.suppress(OSError):
            if locks.is_held(work / _LOCK, unseen_for_s=locks.DAY_S):
                continue
            if lock := locks.try_acquire(work / _LOCK):
                with lock:
                    if (work / "old").exists() and (work / "new" / path.name).exists() and not path.exists():
                        for file in sorted((work / "new").iterdir(), key=lambda file: file.name == path.name):
                            file.replace(path.with_name(file.name))
                    _discard(work, lock)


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


def name_fits(path: str | Path) -> bool:
    return len(os.fsencode(os.path.basename(path))) <= _MOST_NAME_BYTES


def short_name(path: Path) -> str:
    """The start of a long name, with a checksum that tells it from others."""
    return f"{path.name[:20]}-{zlib.crc32(os.fsencode(path.name)):08x}"


def _draft_prefix(path: Path) -> str:
    is_long = len(os.fsencode(path.name)) > _MOST_PREFIX_BYTES
    return f".{short_name(path) if is_long else path.name}.draft-"


def _new_work_folder(path: Path) -> tuple[Path, locks.Lock]:
    while True:
        work = Path(tempfile.mkdtemp(prefix=_draft_prefix(path), dir=path.parent))
        with contextlib.suppress(FileNotFoundError):  # another writer took it for abandoned
            return work, locks.acquire(work / _LOCK)


def _discard(work: Path, lock: locks.Lock) -> None:
    for name in ("old", "new"):  # in this order, since "old" marks "new" as whole
        shutil.rmtree(work / name, ignore_errors=True)
    lock.delete()
    with contextlib.suppress(OSError):
        work.rmdir()


def _copy_permissions(file: Path, *, like: list[Path]) -> None:
    """From the first that exists, so that a private model's new arrays are private too."""
    old = next(filter(Path.is_file, like), None)
    if old is None or not file.is_file():
        return
    if hasattr(os, "chown"):
        with contextlib.suppress(OSError):  # only root may give a file away
            os.chown(file, -1, old.stat().st_gid)
            os.chown(file, old.stat().st_uid, -1)
    with contextlib.suppress(OSError):  # some file systems have no modes
        shutil.copymode(old, file)


def _link_companions(link: Path, path: Path, names: list[str]) -> None:
    """gensim looks for a model's arrays beside the name that it is given, and not where that leads."""
    for name in names:
        beside = Path(os.path.realpath(link.parent), link.name + name.removeprefix(path.name))
        if name.startswith(path.name) and beside != path:
            with contextlib.suppress(OSError):  # the model still opens by its real name
                beside.unlink(missing_ok=True)
                beside.symlink_to(os.path.relpath(path.with_name(name), beside.parent))


def _publish(files: list[Path], folder: Path, *, aside: Path) -> None:
    """Move `files` into `folder`. The last is the main one."""
    moves = [(file, folder / file.name) for file in files]
    if len(files) > 1:
        # Several files cannot change at once. For an instant there is no main file, which is safer
        # than an old one that opens with new companions.
        aside.mkdir()
        moves = [(old, aside / old.name) for _, old in reversed(moves) if old.is_file()] + moves
    with _uninterrupted(), contextlib.ExitStack() as undo:
        for source, target in moves:
            replace(source, target)
            undo.callback(replace, target, source)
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
