"""A look into a job's input files, for a form that is being filled in."""

import os
from typing import TYPE_CHECKING, Any, NamedTuple

from ..jobs.spec import JobSpec
from ..jobs.training.reading import CorpusJob

if TYPE_CHECKING:
    from ..corpus import Preview

READING_OPTIONS = set(CorpusJob.__struct_fields__) - set(JobSpec.__struct_fields__)


class CorpusSource(NamedTuple):
    paths: list[str]
    folder: str | None
    options: dict[str, Any]  # of `Corpus`

    def preview(self, documents: int) -> "Preview":
        from ..corpus import preview

        paths = [os.path.join(self.folder or "", os.path.expanduser(path)) for path in self.paths]
        return preview(paths, documents=documents, **self.options)
