"""The `records` job: random reads from a file of vectors."""

import os
from pathlib import Path
from typing import Annotated, Literal

from ....errors import FullboreError
from ...loaders.spec import LoaderJob
from ...options import option
from ...spec import check_readable


class RecordsJob(LoaderJob, frozen=True, kw_only=True, tag="records"):
    """Read a file of `id<TAB>0.1 0.2 ...` lines in random order, in worker processes.

    Every record that arrives is compared with the one that was asked for. With --step-ms, Tune finds the
    fewest workers that keep a training step of that length fed.
    """

    title = "Read records at random"

    file: Annotated[str, option("One record a line: a key, then numbers.", positional=True, path="input")]
    reader: Annotated[
        Literal["cached", "positional", "shared-handle"],
        option(
            "cached gathers from a mapped float32 copy, and positional parses the lines. shared-handle is "
            "the usual seek and readline on a file opened before the workers fork, which reads wrong rows.",
            main=True,
            is_mode=True,
            words={"cached": "Mapped copy", "positional": "By position", "shared-handle": "Shared handle"},
        ),
    ] = "cached"

    def check(self) -> None:
        self.hints()
        check_readable(self.file, field="file")
        if self.reader == "shared-handle" and not hasattr(os, "fork"):
            raise FullboreError("This system cannot fork, so workers cannot share a handle.", field="reader")

    def execute(self, *, workers: int, scratch: Path) -> None:
        from .reading import read_at_random

        read_at_random(self, workers)
