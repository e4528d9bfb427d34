"""Reading records from the text of their file."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ...errors import FullboreError
from ...files.keyed.row_format import RowFormat
from ...files.lines import line_at
from ...storage.changes import Stamp

PLAIN = "plain.txt"


class Text:
    """Each read opens the file anew, so no position is shared. A map would crash if the file shrank."""

    def __init__(self, path: Path, index_folder: Path, stamp: Stamp) -> None:
        self.path = path
        self.plain = index_folder / PLAIN if (index_folder / PLAIN).exists() else path
        self._stamp = stamp

    def decode(self, start: int, end: int) -> str:
        with self._open() as file:
            file.seek(start)
            return file.read(end - start).decode(errors="replace")

    def parse(self, spans: np.ndarray, form: RowFormat, *, first_start: int) -> np.ndarray:
        """The numbers of these records. `first_start` is where the file's first record is."""
        from ...files.keyed.blocks import parse
        from .gathering import gather

        starts, lengths = spans[:, 0].copy(), spans[:, 2] - spans[:, 0]
        edges = np.concatenate([[0], lengths.cumsum()])
        with self._open() as file:
            is_sound = (np.diff(spans, prepend=0) >= 0).all() and edges[-1] <= len(spans) * file.seek(0, 2)
            content = gather(file, starts, edges) if is_sound else None
        if content is None:
            raise damaged_index(self.path, "it points outside the file")
        within = spans + (edges[:-1] - starts)[:, None]
        if form.json_name is not None:  # the object goes on after its list
            find = bytes(content).find
            within[:, 2] = [max(start, find(b"]", start, end) + 1) for _, start, end in within.tolist()]
        values, bad = parse(content, within, form)
        if bad:
            start, _, end = spans[bad[0]].tolist()
            fault = form.fault(self.decode(start, end), is_first=start == int(first_start))
            raise FullboreError(f"{self.place(start)}: {fault}.")
        return values

    def place(self, offset: int) -> str:
        """The file and line, for a message. It counts lines, so it is slow."""
        return f"{self.path}, line {line_at(self.plain, offset)}"

    @contextlib.contextmanager
    def _open(self) -> Iterator[BinaryIO]:
        """What was read counts only if the file is the same afterwards."""
        try:
            with open(self.plain, "rb", buffering=0) as file:
                yield file
        except OSError as error:
            raise FullboreError(f"Cannot read {self.plain}: {error.strerror}.") from error
        finally:
            self._stamp.check()


def damaged_index(path: Path, problem: object) -> FullboreError:
    return FullboreError(
        f"The index of {path} is gone or damaged ({problem}): run `fullbore cache --clear`, and open the "
        "file again."
    )
