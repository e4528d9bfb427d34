"""Writing a report, a table of samples or stacks to a file, which is replaced only by a complete one."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..errors import FullboreError
from ..results.comparison import Comparison
from ..results.result import read_recording
from ..results.run_summary import RunSummary
from ..runs.file import RunReader
from ..storage.atomic import check_writable, replacing
from . import speedscope
from .samples_csv import write_samples


def check_output(path: Path, run_files: Sequence[Path], suffixes: Sequence[str]) -> None:
    check_writable(path, field="output")
    if not path.name.lower().endswith(tuple(suffixes)):
        raise FullboreError(f"The output {path} must end in {' or '.join(suffixes)}.", field="output")
    if os.path.realpath(path) in map(os.path.realpath, run_files):
        raise FullboreError(f"The output {path} is one of the run files: name another.", field="output")


def write_report(subject: RunSummary | Comparison, path: Path) -> None:
    from .html import render  # the templates take a while to import, and a table needs none

    page = render(subject)
    with drafting(path) as draft:
        draft.write_text(page, encoding="utf-8", errors="replace")


def write_table(run_files: Sequence[Path], path: Path) -> None:
    readers = [RunReader(run_file, whole_samples=True) for run_file in run_files]
    with drafting(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        write_samples(readers, file)


def write_stacks(run_files: Sequence[Path], path: Path) -> None:
    document = speedscope.encode([read_recording(run_file) for run_file in run_files])
    with drafting(path) as draft:
        draft.write_bytes(document)


@contextlib.contextmanager
def drafting(path: Path) -> Iterator[Path]:
    """`replacing`, with any refusal by the system put into words."""
    try:
        with replacing(path) as draft:
            yield draft
    except OSError as error:
        raise FullboreError(f"Cannot write {path}: {error.strerror or error}.", field="output") from error
