"""Writing one export, of the kind that its file's name asks for. This runs off the window's thread."""

from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QBuffer
from PySide6.QtGui import QImage, QImageWriter

from ...core.errors import FullboreError
from ...core.export.saving import check_output, drafting, write_report, write_stacks, write_table
from ...core.results.comparison import compare
from ...core.results.result import read_recording
from ...core.results.run_summary import summarize


@dataclass(frozen=True)
class Subject:
    run_files: tuple[Path, ...]
    baseline: int
    picture: QImage


def save(subject: Subject, path: Path) -> None:
    check_output(path, subject.run_files, (".html", ".htm", ".png", ".csv", ".speedscope.json"))
    if path.suffix.lower() == ".png":
        _write_picture(subject.picture, path)
    elif path.suffix.lower() == ".csv":
        write_table(subject.run_files, path)
    elif path.suffix.lower() == ".json":
        write_stacks(subject.run_files, path)
    else:
        summaries = [summarize(read_recording(run_file)) for run_file in subject.run_files]
        write_report(compare(summaries, subject.baseline) if len(summaries) > 1 else summaries[0], path)


def _write_picture(picture: QImage, path: Path) -> None:
    # Through memory, so that a full disk is Python's error, with its reason.
    buffer = QBuffer()
    writer = QImageWriter(buffer, b"png")
    if not writer.write(picture):
        raise FullboreError(f"Cannot make a picture of these plots: {writer.errorString()}.")
    with drafting(path) as draft:
        draft.write_bytes(buffer.data().data())
