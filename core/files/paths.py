"""Turning the files, folders and globs that a user names into a list of files."""

import glob
import os
import stat
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

from ..errors import FullboreError
from ..limits import MAX_NESTING

PathLike = str | os.PathLike[str]

# What Spark, Hadoop and file browsers leave in a folder of data.
_LITTER = {"_SUCCESS", "_metadata", "_common_metadata", "_temporary", "__MACOSX", "Thumbs.db", "desktop.ini"}


def expand_paths(
    paths: PathLike | Iterable[PathLike],
    *,
    keep: Callable[[Path], bool] = lambda _: True,
    field: str | None = None,
) -> list[Path]:
    """The readable files that `paths` name, in the order given. Each name must give at least one.

    A folder gives the files below it and a glob its matches, sorted by name, without hidden files and without
    those that `keep` rejects. A name that exists is never taken for a glob.
    """
    files: list[Path] = []
    for name in [paths] if isinstance(paths, str | os.PathLike) else paths:
        name = os.path.expanduser(name)
        try:
            files += map(_readable, _expand(name, keep))
        except FileNotFoundError as error:
            raise FullboreError(f"The file {error.filename} does not exist.", field=field) from None
        except OSError as error:
            raise FullboreError(f"Cannot read {error.filename}: {error.strerror}.", field=field) from error
        except FullboreError as error:
            error.field = field
            raise
    return files


def is_litter(name: str) -> bool:
    return name.startswith(".") or name in _LITTER


def _expand(name: str, keep: Callable[[Path], bool]) -> list[Path]:
    if not name or "\0" in name:
        raise FullboreError(f"{name!r} is not the name of a file.")
    if os.path.isdir(name):
        matches, problem = [name], f"The folder {name} holds no file to read."
    elif not os.path.lexists(name) and glob.escape(name) != name:
        matches, problem = glob.glob(_escape_existing(Path(name)), recursive=True), f"No file matches {name}."
    else:
        return [Path(name)]
    files = sorted({file for match in matches for file in _files_at(Path(match)) if keep(file)})
    if not files:
        raise FullboreError(problem)
    return files


def _escape_existing(pattern: Path) -> str:
    """Protect the brackets in `data [old]/*.txt`, where that folder exists."""
    folder = next((parent for parent in pattern.parents if parent.is_dir()), Path())
    return os.path.join(glob.escape(str(folder)), pattern.relative_to(folder))


def _files_at(path: Path, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    if path.name in _LITTER:
        return
    if not path.is_dir():
        yield path
    elif (real := path.resolve()) not in above:  # a link may lead back up
        if len(above) > MAX_NESTING:
            raise FullboreError(f"The folders in {above[0]} are nested over {MAX_NESTING} deep.")
        for child in path.iterdir():
            if not child.name.startswith("."):
                yield from _files_at(child, (*above, real))


def _readable(path: Path) -> Path:
    if not stat.S_ISREG(path.stat().st_mode):
        raise FullboreError(f"{path} is a pipe or a device, not a file: save its content first.")
    path.open("rb").close()
    return path
