"""A look into a job's input files, for a form that is being filled in."""

import importlib
import os
from collections.abc import Sequence
from typing import Any, NamedTuple

from .. import units
from ..errors import FullboreError
from ..jobs.spec import JobSpec
from ..jobs.training.reading import CorpusJob

READING_OPTIONS = set(CorpusJob.__struct_fields__) - set(JobSpec.__struct_fields__)


def import_readers() -> None:
    """To be called first by any of the window's threads that goes on to import a library.

    Two threads that enter one package through different modules can each be handed a half-made module.
    """
    importlib.import_module("..corpus", __package__)


class Glimpse(NamedTuple):
    facts: str = ""  # how the files are read
    documents: Sequence[str] = ()
    remarks: str = ""  # what a run would announce, or why it would fail
    columns: Sequence[str] = ()  # of the first file, if it is a table


class Source(NamedTuple):
    paths: list[str]
    folder: str | None
    options: dict[str, Any]  # those of READING_OPTIONS that are set
    is_corpus: bool

    def glimpse(self, documents: int) -> Glimpse:
        """Reads only the start. A table's columns are given even if it cannot be read as a corpus."""
        import_readers()
        from ..corpus.previews import preview, table_columns

        paths = [os.path.join(self.folder or "", os.path.expanduser(path)) for path in self.paths]
        if not self.is_corpus:
            return Glimpse(columns=table_columns(paths, **self.options))
        try:
            seen = preview(paths, documents=documents, **self.options)
        except FullboreError as error:
            return Glimpse(remarks=str(error), columns=table_columns(paths, **self.options))
        lines = [
            f"[{', '.join(map(str, each.tags))}]  {' '.join(each.words) + '…' * each.cut or '(empty)'}"
            for each in seen.documents
        ]
        facts = ", ".join([*[units.plural(len(seen.files), "file")] * (len(seen.files) > 1), *seen.detected])
        return Glimpse(
            f"Read as {facts}:" if facts else "Read as:", lines, " ".join(seen.notes), seen.columns
        )
