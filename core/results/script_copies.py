"""Private copies of a job's own scripts, from which the next run of the job tells what was edited.

A run file may be handed to others, so it holds only a few lines of source. These copies stay on this machine,
are readable by their owner alone, and go when their run is deleted or is no longer among the latest.
"""

import contextlib
import difflib
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from ..errors import FullboreError
from ..storage.folders import data_folder
from ..storage.records import Record, RecordFile

_SUFFIXES = (".py", ".sh", ".r", ".jl", ".js", ".rb", ".pl", ".sql")
_MOST_RUNS = 200
_MOST_FILES = 20
_MOST_EDITS = 12  # lines
_LARGEST_BYTES = 256 << 10
_IMPORT = re.compile(r"^\s*(?:from|import)\s+([\w.]+)", re.MULTILINE)


class ScriptCopies(Record, kw_only=True):
    format: str = "fullbore-script-copies"
    texts: dict[str, str] = msgspec.field(default_factory=dict)  # by path


def keep_scripts(run_file: Path, spec: dict[str, Any], folder: str) -> None:
    """Copy the scripts that a job names, and the modules beside them that they import."""
    texts: dict[str, str] = {}
    paths = [Path(folder, name) for name in _named(spec)]
    for path in paths:  # which grows meanwhile
        with contextlib.suppress(OSError, ValueError):
            if str(path) not in texts and len(texts) < _MOST_FILES and _is_small_file(path):
                text = texts[str(path)] = path.read_text("utf-8-sig", "replace")
                paths += [path.parent / _file_of(module) for module in _IMPORT.findall(text)]
    if not texts:
        return
    with contextlib.suppress(FullboreError, OSError):  # the run matters more than its copies
        with _copies(run_file.stem).changing() as record:
            record.texts = texts
        kept = sorted(_folder().glob("*.json"), key=lambda path: path.stat().st_mtime_ns)
        forget_scripts(path.stem for path in kept[:-_MOST_RUNS])


def forget_scripts(run_stems: Iterable[str]) -> None:
    for stem in run_stems:
        for name in (f"{stem}.json", f".{stem}.json.lock"):
            with contextlib.suppress(OSError):
                (_folder() / name).unlink()


def script_edits(before: Path, after: Path) -> list[str]:
    """What was edited between two run files: `job.py:41`, and then lines that start with `-` or `+`."""
    try:
        old, new = (_copies(path.stem).read().texts for path in (before, after))
    except FullboreError:
        return []
    edits = []
    for path in (path for path in new if path in old):
        was, now = old[path].splitlines(), new[path].splitlines()
        for kind, first, stop, start, end in difflib.SequenceMatcher(None, was, now).get_opcodes():
            lines = [
                f"{sign} {line}"
                for sign, part in (("-", was[first:stop]), ("+", now[start:end]))
                for line in part
            ]
            if kind != "equal" and (lines := [line.rstrip() for line in lines if line[1:].strip()]):
                edits += [f"{os.path.basename(path)}:{start + 1}", *lines]
    if len(edits) > _MOST_EDITS + 1:
        edits[_MOST_EDITS:] = [f"and {len(edits) - _MOST_EDITS:,} more lines"]
    return edits


def _named(spec: dict[str, Any]) -> Iterator[str]:
    command = spec.get("command") or ()
    words = [*command, *" ".join(command).split(), str(spec.get("factory")).rpartition(":")[0]]
    for before, word in zip(["", *words], words, strict=False):
        if word.lower().endswith(_SUFFIXES):
            yield word
        elif before == "-m":
            yield _file_of(word)


def _file_of(module: str) -> str:
    return module.lstrip(".").replace(".", "/") + ".py"


def _is_small_file(path: Path) -> bool:
    return path.is_file() and path.stat().st_size <= _LARGEST_BYTES


def _folder() -> Path:
    return data_folder() / "scripts"


def _copies(run_stem: str) -> RecordFile[ScriptCopies]:
    return RecordFile(_folder() / f"{run_stem}.json", ScriptCopies)
